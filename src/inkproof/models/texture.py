"""A description of handwriting that needs no training: the directions and the width of its strokes."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

DIRECTIONS, SCALES, BANDS = 8, 3, 8


def stroke_texture(ink: Tensor) -> Tensor:
    """Describe each of (images, 1, height, width) inputs by a short vector."""
    rows = F.adaptive_avg_pool2d(ink, (BANDS, 1)).flatten(1) + 1e-6  # a headline shows here
    parts = [(rows / rows.sum(1, keepdim=True)).sqrt(), rows.mean(1, keepdim=True).log() / 4]
    for _ in range(SCALES):
        down, across = (each.flatten(1) for each in torch.gradient(F.avg_pool2d(ink, 2, 1), dim=(2, 3)))
        direction = (down.atan2(across) * DIRECTIONS / math.pi).round().long() % DIRECTIONS
        edges = ink.new_full((len(ink), DIRECTIONS), 1e-6).scatter_add(1, direction, down.hypot(across))
        total = edges.sum(1, keepdim=True)
        parts += [(edges / total).sqrt(), (total / (ink.flatten(1).sum(1, keepdim=True) + 1e-6)).log() / 4]
        ink = F.avg_pool2d(ink, 2)
    return torch.cat(parts, 1)
