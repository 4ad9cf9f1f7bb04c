"""How long MSN takes to reach the best validation EER of its plain form."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks import plain
from benchmarks.cells import apart
from benchmarks.speed.timing import Row, prepared, seconds
from inkproof.allocator import keep_freed_memory
from inkproof.config import GENUINE, TrainConfig
from inkproof.data.pairs import KINDS, make_pairs
from inkproof.data.splits import VALIDATION
from inkproof.evaluation.protocol import encode_split, equal_error_rates, score_split, selection_error
from inkproof.models.architectures.msn import MSN, MsnConfig
from inkproof.models.runtime import best_device
from inkproof.training.checkpoint import Checkpoint
from inkproof.training.loop import fit

SIZE = (32, 64)
PLAIN_STEPS, VALIDATE_EVERY = 400, 50
OUR_STEPS = (25, 35, 50, 70, 100, 140, 200, 280, 400, 560, 800)


def rows(archives: Path | None) -> Iterator[Row]:
    prepared("bhsig-b", *SIZE, archives)
    aim, theirs = apart(_plainly)
    for steps in OUR_STEPS:
        error, ours = apart(_ours, steps)
        print(f"{steps} steps, {ours:.1f} s: mean EER {error:.2%}, against {aim:.2%}")
        if error <= aim:
            baseline = f"the plain form, to its best in {PLAIN_STEPS} steps, {aim:.1%}; "
            baseline += f"ours is the shortest run that reaches it, {steps} steps to {error:.1%}"
            yield Row("msn training to the same EER", "BHSig-B, 32x64", "s", ours, baseline, theirs, best_device().type)
            return
    raise SystemExit(f"{OUR_STEPS[-1]} steps did not reach the plain form's EER")


def _plainly() -> tuple[float, float]:
    """Its lowest EER, and the training that it took. Adam, on shuffled pairs with our shares of each kind."""
    data, device, rng = prepared("bhsig-b", *SIZE), best_device(), np.random.default_rng(0)
    torch.manual_seed(0)
    model, pairs, share = (
        MSN(MsnConfig()).to(device),
        make_pairs(data.train_images, 500, seed=0),
        TrainConfig().random_share,
    )
    optimiser, ink = torch.optim.Adam(model.parameters()), torch.tensor(data.pixels).to(device)[:, None] / 255
    weights = pairs.kind.map(dict(zip(KINDS, (1, 1 - share, share), strict=True)))

    def train() -> None:
        for _ in range(VALIDATE_EVERY):
            batch = pairs.sample(plain.BATCH, weights=weights, random_state=rng)
            is_genuine = torch.tensor((batch.kind == GENUINE).tolist())
            plain.learn(model, optimiser, ink[batch.reference.tolist()], ink[batch["query"].tolist()], is_genuine)

    curve, spent = [], 0.0
    for _ in range(PLAIN_STEPS // VALIDATE_EVERY):
        spent += seconds(train)
        scored = score_split(encode_split(model, data, VALIDATION), data, VALIDATION)
        curve.append((selection_error(equal_error_rates(scored)), spent))
        print(f"plain, {spent:.1f} s: mean EER {curve[-1][0]:.2%}", flush=True)
    return min(curve)


def _ours(steps: int) -> tuple[float, float]:
    """A whole run with the default recipe, its one validation included."""
    keep_freed_memory()
    data, train_config = prepared("bhsig-b", *SIZE), TrainConfig(steps=steps, validations=1)
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        _, progress = fit(
            MsnConfig(), data, train_config, best_device(), Checkpoint(Path(scratch, "checkpoint.pt"), "")
        )
        return progress.best_error, time.perf_counter() - start
