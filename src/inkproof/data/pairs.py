"""The (reference, query) pairs on which a model is measured. Training makes its own inside each batch."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from inkproof.config import GENUINE
from inkproof.files import digest

SKILLED, RANDOM = "skilled", "random"
KINDS = (GENUINE, SKILLED, RANDOM)  # of pairs
FORGERY_KINDS = (SKILLED, RANDOM)

Rows = NDArray[np.int64]


def make_pairs(images: pd.DataFrame, max_per_writer: int, seed: int) -> pd.DataFrame:
    """Pair each writer's genuine images up to the cap, and add as many pairs with each kind of forgery.

    `reference` and `query` are labels of `images`' index.
    """
    everyone = images[images.label == GENUINE].sort_values("person", kind="stable")
    pool, people = everyone.index.to_numpy(), everyone.person.to_numpy()
    pairs = []
    for writer, own in images.groupby("writer"):
        rng = np.random.default_rng(int(digest(seed, writer), 16))
        is_genuine = own.label.to_numpy() == GENUINE
        genuine, forged = own.index.to_numpy()[is_genuine], own.index.to_numpy()[~is_genuine]
        first, second = _unordered(rng, len(genuine), max_per_writer)
        pairs.append((genuine[first], genuine[second]))

        reference, query = _crossed(rng, len(genuine), len(forged), len(first))
        pairs.append((genuine[reference], forged[query]))

        # Draw from the pool as if this person's own run of rows were cut out of it.
        start, end = (people.searchsorted(own.person.iloc[0], side) for side in ("left", "right"))
        reference, query = _crossed(rng, len(genuine), len(pool) - (end - start), len(first))
        pairs.append((genuine[reference], pool[np.where(query < start, query, query + end - start)]))
    references, queries = zip(*pairs, strict=True)
    kind = np.repeat(np.resize(KINDS, len(pairs)), [len(rows) for rows in references])
    return pd.DataFrame({"kind": kind, "reference": np.concatenate(references), "query": np.concatenate(queries)})


def _sample(rng: np.random.Generator, population: int, count: int) -> Rows:
    return np.sort(rng.choice(population, min(count, population), replace=False))


def _unordered(rng: np.random.Generator, size: int, count: int) -> tuple[Rows, Rows]:
    """Draw up to `count` pairs i < j below `size`. They are numbered j(j-1)/2 + i, so that none has to be listed."""
    number = _sample(rng, size * (size - 1) // 2, count)
    j = ((1 + np.sqrt(1 + 8 * number)) // 2).astype(np.int64)
    return number - j * (j - 1) // 2, j


def _crossed(rng: np.random.Generator, left: int, right: int, count: int) -> tuple[Rows, Rows]:
    return np.divmod(_sample(rng, left * right, count), right)
