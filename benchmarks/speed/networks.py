"""The networks beside their plain forms, and beside the machine's own rate of convolution."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.profiler import ProfilerActivity, profile
from torch.utils.flop_counter import FlopCounterMode

from benchmarks import plain
from benchmarks.cells import apart
from benchmarks.speed.timing import Row, median_seconds, prepared, seconds
from inkproof.allocator import keep_freed_memory
from inkproof.config import Synthetic
from inkproof.data.pairs import RANDOM, Rows, make_pairs
from inkproof.data.prepared import PreparedDataset
from inkproof.data.splits import TRAIN
from inkproof.data.synthetic.writers import generate
from inkproof.imaging.decode import Pixels
from inkproof.models.catalog import architectures, build
from inkproof.models.inference import as_input, encode, score_pairs
from inkproof.models.runtime import best_device, mixed_precision
from inkproof.settings import Settings
from inkproof.training.augment import augment
from inkproof.training.batches import Batches
from inkproof.training.trainer import Trainer
from inkproof.workspace import paths

FULL_SIZE = (155, 220)
DATASET = "synthetic"  # a network takes as long on any image
PLAIN_BATCHES = 3  # timed after a warm-up; every batch costs the same
PLAIN = "the plain form"


def rows(archives: Path | None) -> Iterator[Row]:
    if not paths.raw(DATASET).exists():
        generate(paths.raw(DATASET), Synthetic(writers=60, genuine=24, forged=24))
    data, device = prepared(DATASET, *FULL_SIZE), best_device().type
    # A GPU needs more than one writer to fill it.
    images, pairs = _protocol_pairs(data, writers=40 if device == "cuda" else 1)
    given = f"{len(pairs)} pairs of {len(images)} images, 155x220"
    for name in ("msn", "idn"):
        ours, theirs = apart(_evaluating, name, images, pairs), apart(_plainly, name, images, pairs, False)
        yield Row(f"{name} evaluation", given, "pairs/s", len(pairs) / ours, PLAIN, theirs, device)

    for name, size in (("msn", FULL_SIZE), ("inknet", (96, 224))):
        for task, learning in (("inference", False), ("training", True)):
            ours, theirs = apart(_encoder_rates, name, size, learning)
            shape, best = "x".join(map(str, size)), "the fastest 3x3 convolution"
            yield Row(f"{name} encoder, {task}", shape, "GFLOP/s", ours, best, theirs, device)

    steps = math.ceil(len(data.train_images) / 32)
    step, busy = apart(_stepping, steps if device == "cuda" else 3)
    epoch = len(_protocol_pairs(data, writers=40)[1]) / apart(_plainly, "msn", images, pairs, True)
    given = f"{len(data.train_images)} training images, 155x220"
    yield Row("msn epoch", given, "s", steps * step, f"{PLAIN}, over their protocol pairs", epoch, device)
    if device == "cuda":
        yield Row("msn training step, GPU busy", given, "ms", 1000 * busy, "the step's wall time", 1000 * step, device)


def _protocol_pairs(data: PreparedDataset, writers: int) -> tuple[Pixels, Rows]:
    """Of the writers with the most images: each genuine pair, and as many with a skilled forgery."""
    images = data.images_of(TRAIN)
    images = images[images.writer.isin(images.writer.value_counts().index[:writers])]
    pairs = make_pairs(images.reset_index(drop=True), 500, seed=0)
    return data.pixels[images.index], pairs.loc[pairs.kind != RANDOM, ["reference", "query"]].to_numpy()


def _evaluating(name: str, images: Pixels, pairs: Rows) -> float:
    keep_freed_memory()
    return median_seconds(
        partial(score_pairs, build(architectures()[name].config_class(), best_device()), images), [pairs] * 6
    )


def _plainly(name: str, images: Pixels, pairs: Rows, learning: bool) -> float:
    """Pairs a second."""
    config, device = architectures()[name].config_class(), best_device()
    model = architectures()[name].build(config).to(device).eval()
    optimiser, ink = torch.optim.Adam(model.parameters()), torch.from_numpy(images).to(device)[:, None] / 255

    @torch.set_grad_enabled(learning)
    def run(batch: Rows) -> None:
        sides = ink[batch[:, 0]], ink[batch[:, 1]]
        if learning:
            plain.learn(model, optimiser, *sides, torch.arange(len(batch)) % 2)
        else:
            model.score(plain.forward(model, *sides)).cpu()

    batches = np.random.default_rng(0).choice(pairs, (1 + PLAIN_BATCHES, plain.BATCH))
    return plain.BATCH / median_seconds(run, batches)


def _encoder_rates(name: str, size: tuple[int, int], learning: bool) -> tuple[float, float]:
    """Both in the precision that the encoder uses."""
    keep_freed_memory()
    device, train_config = best_device(), Settings().train_config_of(name)
    model, many = build(architectures()[name].config_class(), device), 32 if device.type == "cuda" else 1
    batch = train_config.writers_per_batch * (train_config.genuine_per_writer + train_config.forged_per_writer)
    images = np.random.default_rng(0).integers(256, size=(batch if learning else 16 * many, *size), dtype=np.uint8)

    def rate(forward: Callable[[], torch.Tensor]) -> float:
        @torch.set_grad_enabled(learning)
        def run(_: object) -> None:
            with mixed_precision(device) if learning else torch.inference_mode():
                output = forward()
            if learning:
                torch.autograd.backward(output, output.detach())

        with FlopCounterMode(display=False) as counter:
            run(None)
        return float(counter.get_total_flops()) / median_seconds(run, range(6)) / 1e9

    def convolution(channels: int, side: int) -> float:
        layer = nn.Conv2d(channels, channels, 3, padding=1, bias=False).to(device)
        maps = torch.randn(8 * many, side, side, channels, device=device).permute(0, 3, 1, 2)
        return rate(partial(layer, maps.requires_grad_(learning)))

    ink = as_input(torch.from_numpy(images).to(device))
    ours = rate(partial(model.encode, ink) if learning else partial(encode, model, images))
    return ours, max(convolution(*shape) for shape in ((64, 80), (128, 40), (256, 20)))


def _stepping(steps: int) -> tuple[float, float]:
    """The seconds of a whole step at full size, and those in which a GPU works."""
    keep_freed_memory()
    device, train_config, rng = best_device(), Settings().train_config_of("msn"), np.random.default_rng(0)
    batches = Batches(prepared(DATASET, *FULL_SIZE).train_sets, train_config, device)
    trainer = Trainer(build(architectures()["msn"].config_class(), device), batches.identities, train_config)

    def run(count: int) -> None:
        for _ in range(count):
            batch = batches.draw(rng)
            trainer.learn(augment(batch.images, train_config, 1, rng), batch, lr_scale=0.1)

    seconds(run, math.ceil(steps / 5))
    step = seconds(run, steps) / steps
    if device.type != "cuda":
        return step, 0
    with profile(activities=[ProfilerActivity.CUDA]) as trace:
        seconds(run, 5)
    return step, sum(event.device_time for event in trace.events() if event.device_type.name == "CUDA") / 5e6
