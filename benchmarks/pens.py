"""inknet with the pens visible: how unlike two signatures' pens are counts against their score.

The published records see the pen, and public datasets reward that, since each person kept one pen and one scanner.
A bank cannot count on either, so this is a benchmark and no part of the product.
"""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import minimize
from skimage.morphology import skeletonize

from inkproof.config import GENUINE
from inkproof.cores import on_all_cores
from inkproof.data.manifest import read_manifest
from inkproof.data.pairs import RANDOM, Rows
from inkproof.data.prepared import PreparedDataset
from inkproof.data.splits import VALIDATION
from inkproof.evaluation.protocol import choose_threshold, encode_split, figures, score_split
from inkproof.evaluation.results import SplitFigures
from inkproof.evaluation.shortcuts import stranger_eer
from inkproof.files import replacing
from inkproof.imaging.background import darkness, marks
from inkproof.imaging.decode import Pixels, decode
from inkproof.imaging.strokes import grown, pen_width
from inkproof.models.base import SignatureModel
from inkproof.models.inference import EncodedImages
from inkproof.scores import Scores, logit, sigmoid
from inkproof.workspace import paths

Cues = NDArray[np.float64]
PENALTY = 0.001  # on the squared weights of the standardised cues
SMOOTHING = (1.5, 3, 6)  # in pixels along a stroke's outline


@dataclass(frozen=True)
class WithPens(EncodedImages):
    """Encoded images whose pairs also lose for each cue in which they differ."""

    cues: Cues
    weights: Cues

    def score(self, pairs: Rows) -> Scores:
        return self.lowered(super().score(pairs), pairs)

    def lowered(self, scores: Scores, pairs: Rows) -> Scores:
        return sigmoid(logit(scores) - _differences(self.cues, pairs) @ self.weights)


def figures_with_pens(
    network: SignatureModel, data: PreparedDataset, cues: Cues, test: pd.DataFrame, resamples: int
) -> SplitFigures:
    """Measure scored test pairs with the cues too. Weights, threshold and shortcut check are of validation writers."""
    encoded = encode_split(network, data, VALIDATION)
    validation = score_split(encoded, data, VALIDATION)
    seeing = WithPens(**vars(encoded), cues=cues, weights=fitted_weights(validation[validation.kind != RANDOM], cues))
    validation, test = (
        each.assign(score=seeing.lowered(each.score.to_numpy(), _rows(each))) for each in (validation, test)
    )
    measured = figures(test, choose_threshold(validation), resamples)
    return SplitFigures(**dict(measured), stranger_eer=stranger_eer(seeing, data, VALIDATION))


def fitted_weights(scored: pd.DataFrame, cues: Cues) -> Cues:
    """Logistic regression in which no difference can count for a pair. The weights are in the model's logits."""
    inputs = np.column_stack([logit(scored.score.to_numpy()), -_differences(cues, _rows(scored))])
    scale, sign = inputs.std(0) + 1e-6, np.where(scored.kind == GENUINE, 1, -1)
    inputs = (inputs - inputs.mean(0)) / scale

    def loss(weights: Cues) -> float:
        margins = sign * (weights[0] + inputs @ weights[1:])
        return float(np.logaddexp(0, -margins).mean() + PENALTY * weights[2:] @ weights[2:])

    bounds = [(None, None), (1e-3, None)] + [(0, None)] * cues.shape[1]
    weights = minimize(loss, np.full(len(bounds), 0.1), bounds=bounds).x[1:] / scale
    return np.asarray(weights[1:] / weights[0])


def _rows(pairs: pd.DataFrame) -> Rows:
    return pairs[["reference", "query"]].to_numpy()


def _differences(cues: Cues, pairs: Rows) -> Cues:
    return np.asarray(abs(cues[pairs[:, 0]] - cues[pairs[:, 1]]))


def cues_of(dataset: str) -> Cues:
    """A row for each row of the raw manifest. They are kept beside the dataset's arrays."""
    if not (kept := paths.processed(dataset, "pens") / "cues.npy").exists():
        files = [paths.raw(dataset) / path for path in read_manifest(paths.raw(dataset)).path]
        cues = list(on_all_cores(_cues, files, "pens"))
        with replacing(kept) as partial, partial.open("wb") as file:
            np.save(file, cues)
    return np.asarray(np.load(kept))


def _cues(file: Path) -> list[float]:
    """Logarithms of the ink's tone, the strokes' width and their outline's roughness, at the scan's own resolution."""
    dark = darkness(decode(file.read_bytes()))
    left, top, width, height = cv2.boundingRect(mask := marks(dark))
    dark, mask = (np.pad(image[top : top + height, left : left + width], 3) for image in (dark, mask))
    tones, cores = dark[mask > 0], grown(dark, 5)[mask > 0]
    tone = [tones.mean(), tones.std() + 2, np.quantile(tones, 0.95), cores.std() + 2]
    return [float(each) for each in np.log([*tone, *_widths(mask), *_roughness(mask)])]


def _widths(mask: Pixels) -> list[float]:
    """The pen's width, how much it varies, and how much it tapers at the strokes' ends."""
    middle, depth = skeletonize(mask > 0).view(np.uint8), cv2.distanceTransform(mask, cv2.DIST_L2, 5)
    ends = middle & (cv2.boxFilter(middle, -1, (3, 3), normalize=False) <= 2)
    along, at_ends = depth[middle > 0], depth[(grown(ends, 9) & middle) > 0]
    taper = at_ends.mean() / along.mean() if at_ends.size else 1
    return [pen_width(mask), along.std() / along.mean() + 0.01, taper]


def _roughness(mask: Pixels) -> list[float]:
    """For each smoothing of the outline, its median curvature and how often that changes sign; and the length lost."""
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    longest = max(map(len, contours))
    outlines = [each[:, 0].astype(float) for each in contours if len(each) >= min(20, longest)]
    found, lengths = [], []
    for sigma in SMOOTHING:
        smooth = [gaussian_filter1d(each, sigma, axis=0, mode="wrap") for each in outlines]
        down, across = np.concatenate([np.diff(each, axis=0) for each in smooth]).T
        turns = np.diff(np.unwrap(np.arctan2(down, across)))
        lengths.append(np.hypot(down, across).sum())
        found += [np.median(abs(turns)), np.count_nonzero(np.diff(np.sign(turns))) / lengths[-1]]
    return [each + 1e-4 for each in (*found, *(1 - shorter / longer for longer, shorter in pairwise(lengths)))]
