"""Measure whether a signer's handwriting resembles that of the people on whom a model was calibrated."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from inkproof.bundle.card import Domain
from inkproof.scores import Scores

Styles = NDArray[np.floating[Any]]  # a row for each image, from `SignatureModel.style`

AXES = 48  # of the covariance that are kept, which bounds the size of a model's card
SHRINKAGE = 0.1  # of the mean variance; it is added along every axis
FOLDS = 10
TYPICAL_SHARE, FAMILIAR_SHARE = 0.6, 0.96  # of new signers from the same source
TYPICAL_SHARE_ALONE = 0.45  # one reference tells less well whether its script is the same


def fit_domain(styles: Styles) -> Domain:
    """Fit a Gaussian to the images' styles."""
    mean = styles.mean(0, dtype=float)
    variances, axes = np.linalg.eigh(np.cov(styles, rowvar=False))
    variances, axes, floor = variances[-AXES:].clip(0), axes.T[-AXES:], SHRINKAGE * variances.mean() + 1e-12
    scaled = axes * np.sqrt(variances / (variances + floor))[:, None]
    return Domain(mean=mean.round(5).tolist(), axes=scaled.round(5).tolist())


def distances(domain: Domain, styles: Styles) -> Scores:
    """Return the Mahalanobis distance of each style from the domain, up to a constant factor."""
    mean, axes = domain.arrays
    centred = styles - mean
    return np.asarray(np.sqrt(((centred**2).sum(-1) - ((centred @ axes.T) ** 2).sum(-1)).clip(0)))


def distance_limits(people: list[Styles], reference_counts: list[int]) -> list[list[float]]:
    """Return, for each number of references, the distances within which a signer is typical, and within which familiar.

    Each person is measured against a domain that was fitted without them.
    """
    found: list[list[Scores]] = [[] for _ in reference_counts]
    for fold in range(min(FOLDS, len(people))):
        domain = fit_domain(np.concatenate([own for at, own in enumerate(people) if at % FOLDS != fold]))
        for own in people[fold::FOLDS]:
            for measured, count in zip(found, reference_counts, strict=True):
                if len(own) >= count:
                    measured.append(distances(domain, membership_table(len(own), count) @ own / count))
    shares = ([TYPICAL_SHARE if count > 1 else TYPICAL_SHARE_ALONE, FAMILIAR_SHARE] for count in reference_counts)
    return [np.quantile(np.concatenate(measured), own).tolist() for measured, own in zip(found, shares, strict=True)]


def membership_table(images: int, size: int) -> NDArray[np.bool_]:
    """Return a (sets, images) table of as many sets as there are images, in which each image serves equally often."""
    order = np.arange(images)
    return np.asarray((order - order[:, None]) % images < size)
