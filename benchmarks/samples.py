"""Draw the synthetic sample files in docs/samples, and the README's picture: `python -m benchmarks.samples`."""

from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.captures import clean, saved
from benchmarks.surroundings import PAGES, specimen_sheet
from inkproof import Verifier
from inkproof.data.synthetic.handwriting import NATURAL, Hand, scan

DOCS = Path(__file__).resolve().parents[1] / "docs"


def main() -> None:
    rng = np.random.default_rng(2)
    hand = Hand.invent(rng)
    *references, query = (clean(saved(Image.fromarray(scan(hand.varied(rng, NATURAL), rng)))) for _ in range(6))
    sheet, cheque = DOCS / "samples/specimens.png", DOCS / "samples/cheque.png"
    sheet.parent.mkdir(exist_ok=True)
    for path, image in ((sheet, specimen_sheet(references)), (cheque, PAGES["cheque"].signed(query))):
        image.point(lambda value: 255 if value > 235 else value // 16 * 16).save(path, optimize=True)
    Verifier.load().explain(cheque, sheet).save(DOCS / "verdict.png", optimize=True)


if __name__ == "__main__":
    main()
