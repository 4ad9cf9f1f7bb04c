"""The stroke network and the locator: how they are made, and that they ship."""

import re
import sys
import zipfile
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch

from inkproof.data.synthetic.documents import fonts
from inkproof.data.synthetic.documents.examples import locator_examples, stroke_examples
from inkproof.errors import InputError
from inkproof.imaging import locator, segmentation
from inkproof.training import segmentation_networks
from tests.helpers import ROOT, shell


@pytest.fixture(scope="module")
def rng():
    try:
        for name in fonts.FAMILIES:
            fonts.family(name)
    except InputError as error:
        pytest.skip(str(error))
    return np.random.default_rng(0)


@pytest.mark.parametrize(("module", "examples"), [(segmentation, stroke_examples), (locator, locator_examples)])
def test_the_shipped_weights_fit_the_generator_and_training_learns_from_it(rng, module, examples):
    drawn = list(islice(examples(rng), 8))

    def loss(network):
        with torch.no_grad():
            return sum(segmentation_networks._loss(network, [example]) for example in drawn)

    torch.manual_seed(0)
    before = loss(network := module.untrained())
    assert loss(module.network()) < before / 2
    assert loss(segmentation_networks.train(network, iter(drawn), steps=12, fresh=0, kept=8, rng=rng)) < 0.9 * before


def test_the_wheel_holds_both_networks_in_under_a_megabyte(tmp_path):
    shell(ROOT, sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path, ".")
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        sizes = [each.file_size for each in wheel.infolist() if re.search(r"imaging/.*safetensors", each.filename)]
        assert {"starter.json", "starter.safetensors", "portable.json"} <= {
            Path(each).name for each in wheel.namelist()
        }
    assert len(sizes) == 2 and sum(sizes) < 1_000_000
