"""How far the validation EER moves when the queries are captured in other ways. References stay as they are.

python -m benchmarks.robustness WORKSPACE DATASET [DATASET ...]
"""

from collections.abc import Callable, Iterator
from contextlib import chdir
from typing import Any

import numpy as np
import torch
from PIL import Image

from benchmarks import results
from benchmarks.captures import CAPTURES, clean, saved
from inkproof.allocator import keep_freed_memory
from inkproof.data.prepared import read_pairing
from inkproof.data.splits import VALIDATION
from inkproof.errors import UnusableImage
from inkproof.evaluation.protocol import equal_error_rates
from inkproof.models.inference import EncodedImages, compare, encode
from inkproof.settings import load_params
from inkproof.verifier.verifier import Verifier
from inkproof.workspace import paths


def rows(dataset: str, model: str, captures: dict[str, Callable[[Image.Image], bytes]]) -> Iterator[dict[str, Any]]:
    verifier, (images, pairs) = Verifier.load(paths.model(dataset, model)), read_pairing(paths.paired(dataset))
    network, images, pairs = (
        verifier.model.network,
        images[images.split == VALIDATION],
        pairs[pairs.split == VALIDATION],
    )
    pages = [clean((paths.raw(dataset) / path).read_bytes()) for path in images.path]

    def encoded(capture: Callable[[Image.Image], bytes]) -> tuple[EncodedImages, list[int]]:
        profile, refused = verifier.model.card.preprocessing.profile, []
        pixels = np.zeros((len(pages), profile.height, profile.width), np.uint8)
        for at, page in enumerate(pages):
            try:
                pixels[at] = verifier.preprocess(capture(page))
            except UnusableImage:
                refused.append(images.index[at])
        return EncodedImages(network, pixels, images.index.to_numpy(), encode(network, pixels).cpu().numpy()), refused

    references = None
    for name, capture in ({"clean": saved} | captures).items():
        queries, refused = encoded(capture)
        references = references or queries
        rows = references.rows.searchsorted(pairs[["reference", "query"]]) + np.array([0, len(references.rows)])
        scores = compare(network, torch.cat([references[references.rows], queries[queries.rows]]), rows)
        eers = equal_error_rates(pairs.assign(score=np.where(pairs["query"].isin(refused), 0, scores)))
        yield {"dataset": dataset, "model": model, "capture": name, "images": len(pages), "refused": len(refused)} | {
            f"eer_{kind}": round(eer, 4) for kind, eer in eers.items()
        }


def main() -> None:
    arguments = results.workspace_parser(__doc__).parse_args()
    keep_freed_memory()
    with chdir(arguments.workspace):
        params = load_params(paths.PARAMS)
        found = [
            row for name in arguments.datasets for model in params[name].models for row in rows(name, model, CAPTURES)
        ]
    results.update(
        "robustness.csv", [row | {"commit": arguments.commit} for row in found], ["dataset", "model", "capture"]
    )


if __name__ == "__main__":
    main()
