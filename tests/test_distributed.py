"""Two CPU ranks under torchrun. The ranks run this file."""

import os
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from inkproof.data.prepared import ImageSet
from inkproof.errors import InputError
from inkproof.files import read_json
from inkproof.models.catalog import build
from inkproof.models.runtime import best_device
from inkproof.settings import Settings
from inkproof.training.augment import augment
from inkproof.training.batches import Batches
from inkproof.training.distributed import SINGLE_PROCESS, ProcessGroup, torchrun_group
from inkproof.training.trainer import Trainer
from tests.helpers import ROOT, set_params, shell

ARCHITECTURES = ["msn", "inknet"]
TORCHRUN = ["torchrun", "--standalone", "--local-addr=127.0.0.1"]


def gradients(architecture, group, device):
    """Of fifteen images, which two ranks cannot share evenly. In doubles, so that rounding tips no ReLU or pooling."""
    batch_size = {"writers_per_batch": 5, "genuine_per_writer": 2, "forged_per_writer": 1}
    settings, rng = Settings().train_config_of(architecture).model_copy(update=batch_size), np.random.default_rng(0)
    rows = [(writer, writer, label) for writer in range(6) for label in ("genuine", "genuine", "forged")]
    images = pd.DataFrame(rows, columns=["writer", "person", "label"])
    batches = Batches([ImageSet(rng.integers(0, 256, (len(rows), 32, 48), np.uint8), images)], settings, device)
    torch.manual_seed(0)
    model, batch = build(Settings().config_of(architecture), device).double(), batches.draw(rng)
    encoded = []
    (model.stages[0] if architecture == "msn" else model.backbone).register_forward_pre_hook(
        lambda module, inputs: encoded.append(len(inputs[0]))
    )
    objective = Trainer(model, batches.identities, settings, group).objective
    objective(augment(batch.images, settings, 1, rng).double(), batch).backward()
    return encoded, [parameter.grad.cpu() for parameter in objective.parameters() if parameter.requires_grad]


@pytest.mark.parametrize(
    "gpus",
    [
        pytest.param("", id="cpu"),
        pytest.param(
            "0,1", id="cuda", marks=pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
        ),
    ],
)
def test_two_ranks_have_the_gradients_of_one_process(tmp_path, gpus):
    shell(ROOT, *TORCHRUN, "--nproc-per-node=2", "--module", __name__, "gradients", tmp_path, CUDA_VISIBLE_DEVICES=gpus)
    for architecture, (rank, share) in product(ARCHITECTURES, enumerate([7, 8])):
        _, expected = gradients(architecture, SINGLE_PROCESS, torch.device("cuda" if gpus else "cpu"))
        largest = max(gradient.norm() for gradient in expected)
        encoded, actual = torch.load(tmp_path / str(rank))[architecture]
        assert encoded == [share]
        for mine, theirs in zip(actual, expected, strict=True):
            # Some are zero but for rounding: a normalisation follows them.
            assert (mine - theirs).norm() <= 1e-8 * max(theirs.norm(), 1e-3 * largest)


def test_only_the_first_rank_writes(workspace, inkproof, scans, tmp_path):
    inkproof("import", "own", scans)
    inkproof("preprocess", "own", "standard"), inkproof("pairs", "own")
    set_params(workspace, {"train.steps": 4})
    shell(workspace, *TORCHRUN, "--nproc-per-node=2", "--module", __name__, "writes", tmp_path, PYTHONPATH=str(ROOT))
    first, second = (torch.load(tmp_path / str(rank)) for rank in range(2))
    assert {".model.json.partial", "msn.pt", "mlflow.db"} <= {Path(path).name for path in first} and not second
    assert read_json(workspace / "reports/own/msn/training.json")["best_step"] in (2, 4)


def test_more_ranks_than_images_are_refused():
    with pytest.raises(InputError, match="writers_per_batch"):
        ProcessGroup(0, 9).encode(lambda ink: ink, torch.zeros(8, 1, 32, 32))


def writes():
    from inkproof.cli import main

    written = []

    def note(event, arguments):
        is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if is_write or event in ("sqlite3.connect", "os.rename", "os.remove"):
            written.append(os.path.abspath(str(arguments[0])))  # noqa: PTH100

    sys.addaudithook(note)
    assert main(["train", "own", "msn"]) == 0
    return [path for path in written if Path(path).is_relative_to(Path.cwd())]


if __name__ == "__main__":
    task, folder = sys.argv[1:]
    if task == "writes":
        result = writes()
    else:
        with torchrun_group() as group:
            result = {architecture: gradients(architecture, group, best_device()) for architecture in ARCHITECTURES}
    torch.save(result, Path(folder, os.environ["RANK"]))
