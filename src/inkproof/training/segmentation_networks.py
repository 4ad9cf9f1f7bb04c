"""Train the two networks that ship in the package, on synthetic documents alone: `make networks`."""

import argparse
import logging
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from inkproof import process
from inkproof.allocator import keep_freed_memory
from inkproof.data.synthetic.documents.drawing import pick
from inkproof.data.synthetic.documents.examples import UNKNOWN, Example, locator_examples, stroke_examples
from inkproof.imaging import locator, segmentation
from inkproof.imaging.unet import UNet
from inkproof.models.runtime import mixed_precision
from inkproof.training.muon import Muon

log = logging.getLogger("inkproof")

BATCHES_PER_STEP, BATCH_SIZE = 3, 4  # a batch has one shape, so a step takes several
MUON_RATE, ADAM_RATE, WEIGHT_DECAY = 0.012, 0.002, 0.02
WARM_UP, COOL_DOWN = 0.01, 0.6  # shares of the steps
DOCUMENT_WEIGHT = 0.05


def train(network: UNet, examples: Iterator[Example], steps: int, fresh: int, kept: int, rng: Generator) -> UNet:
    """Train on a stream of examples.

    Drawing one costs more than learning from it, so a step adds only `fresh` ones to the latest `kept` of each shape.
    """
    kernels = [each for each in network.parameters() if each.shape[2:] == (3, 3) and each is not network.stem.weight]
    for kernel in [network.stem.weight, *kernels]:
        nn.init.kaiming_uniform_(kernel, a=0.5)
    network.to(memory_format=torch.channels_last)
    others = [each for each in network.parameters() if not any(each is kernel for kernel in kernels)]
    optimisers = [Muon(kernels, MUON_RATE, WEIGHT_DECAY), torch.optim.AdamW(others, ADAM_RATE)]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda step: _rate((step + 0.5) / steps)) for each in optimisers
    ]
    by_shape: dict[tuple[int, ...], deque[Example]] = defaultdict(lambda: deque(maxlen=kept))
    shapes, losses = [], []
    for step in range(steps):
        for example in islice(examples, fresh if step else 200):
            shapes.append(example.inputs.shape)
            by_shape[shapes[-1]].append(example)
        for _ in range(BATCHES_PER_STEP):
            alike = by_shape[pick(rng, shapes)]
            loss = _loss(network, [pick(rng, alike) for _ in range(min(BATCH_SIZE, len(alike)))])
            torch.autograd.backward(loss)
            losses.append(loss.item())
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        if (step + 1) % 250 == 0:
            log.info("step %d of %d: loss %.4f", step + 1, steps, np.mean(losses))
            losses.clear()
    return network


def _rate(progress: float) -> float:
    return max(0, min(1, progress / WARM_UP, (1 - progress) / COOL_DOWN))


def _loss(network: UNet, batch: list[Example]) -> Tensor:
    inputs, targets, weights = (torch.from_numpy(np.stack([each[at] for each in batch])) / 255 for at in range(3))
    with mixed_precision(inputs.device):
        pixels, whole = network(inputs)
    errors = F.binary_cross_entropy_with_logits(pixels.float(), targets, weights, reduction="none")
    # Each example counts about alike, however much ink it has.
    loss = (errors.sum((2, 3)) / (weights.sum((2, 3)) + 2000)).sum()
    labels = torch.tensor([float(each.is_document) for each in batch])
    documents = F.binary_cross_entropy_with_logits(whole.float(), labels, (labels != UNKNOWN).float(), reduction="sum")
    return (loss + DOCUMENT_WEIGHT * documents) / BATCH_SIZE


def main() -> None:
    """Train the two networks, and replace their weights in the package."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stroke-steps", type=int, default=14_000, help="0 keeps the present stroke network")
    parser.add_argument("--locator-steps", type=int, default=7_000, help="0 keeps the present locator")
    options = parser.parse_args()
    process.set_up()
    keep_freed_memory()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    for module, examples, steps, fresh, kept in (
        (segmentation, stroke_examples, options.stroke_steps, 4, 2500),
        (locator, locator_examples, options.locator_steps, 2, 500),
    ):
        if steps:
            torch.manual_seed(0)
            rng = np.random.default_rng(0)
            train(module.untrained(), examples(rng), steps, fresh, kept, rng).save(module.WEIGHTS)


if __name__ == "__main__":
    main()
