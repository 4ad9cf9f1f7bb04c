"""Cut signatures out of imported pages, so that each file of a dataset holds one."""

import io
from contextlib import suppress

from PIL import Image

from inkproof.errors import UnusableImage
from inkproof.imaging.decode import FORMATS, Pixels, as_png, decode, is_pdf
from inkproof.imaging.scan import Box, Scan

SMALLEST_SHEET = 500_000  # pixels; searching smaller files would only slow an import
# Two signatures on a page are usually two people's. The audit then asks for a box.
MIN_SIGNATURES_ON_SHEET = 3


def cutouts(scan: Scan) -> list[bytes]:
    """Return PNG files of the scan's box or page, or of a sheet's signatures. With none, the file is kept as it is."""
    if scan.box is None and scan.page is None:
        assert isinstance(scan.source, bytes)
        with suppress(UnusableImage):  # the audit will name the cause
            return _signatures_of_sheet(decode(scan.source)) if _may_be_sheet(scan.source) else []
        return []
    grey, _ = scan.read()
    return _signatures_of_sheet(grey) or [as_png(grey)]


def _may_be_sheet(data: bytes) -> bool:
    with (
        suppress(OSError, ValueError, Image.DecompressionBombError),
        Image.open(io.BytesIO(data), formats=FORMATS) as image,
    ):
        return image.width * image.height >= SMALLEST_SHEET
    return is_pdf(data)


def _signatures_of_sheet(grey: Pixels) -> list[bytes]:
    from inkproof.imaging.signatures import find_signatures  # torch takes a second to load, and most imports need none

    with suppress(UnusableImage):
        if grey.size >= SMALLEST_SHEET and len(found := find_signatures(grey)) >= MIN_SIGNATURES_ON_SHEET:
            boxes = sorted((Box(*each.outline(Box.around(grey))) for each in found), key=lambda box: box[1::-1])
            return [as_png(grey[box.slices]) for box in boxes]
    return []
