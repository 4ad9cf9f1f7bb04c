"""Decode a file's bytes, an array or a PIL image into grey pixels."""

import base64
import io
import math
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from inkproof.errors import UnusableImage, WrongPlace

Pixels = NDArray[np.uint8]
Picture = bytes | NDArray[Any] | Image.Image

# Named, so that an upload never reaches the Pillow plugins that start other programs.
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM", "JPEG2000", "AVIF", "HEIF")
MAX_PIXELS = 64_000_000  # an A4 page at 600 dpi has 35 million
PDF_DPI, PDF_PIXELS = 300, 18_000_000  # a page larger than A3 is drawn more coarsely
ONE_TONE = 12
_LEADING = rb"(?:\xef\xbb\xbf)?\s*"  # text editors and web servers put a byte-order mark or a blank line first
_PDF, _DATA_URL = re.compile(_LEADING + rb"%PDF-"), re.compile(_LEADING + rb"data:[^,]{0,200};base64,", re.I)
_PDFIUM = threading.Lock()  # PDFium is not thread-safe

pi_heif.register_heif_opener()


def decode(picture: Picture, page: int | None = None) -> Pixels:
    """Return the image upright and in 8-bit grey. Pages count from 1, and only a single page needs no number."""
    with _naming_the_cause():
        if isinstance(picture, bytes):
            data = without_data_url(picture)
            if is_pdf(data):
                return _rendered(data, page)
            image = _opened(data, page)
        else:
            image = _from_array(picture) if isinstance(picture, np.ndarray) else picture.copy()
            _page_index(page, 1)
        _check_size(*image.size)
        ImageOps.exif_transpose(image, in_place=True)
        return _grey(image)


def as_png(grey: Pixels) -> bytes:
    """Encode grey pixels as a PNG file."""
    Image.fromarray(grey).save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()


def is_pdf(data: bytes) -> bool:
    """Return whether a file starts as a PDF does."""
    return bool(_PDF.match(data))


def without_data_url(data: bytes) -> bytes:
    """Return the file within a data URL, as a browser's canvas gives one. Other bytes pass unchanged."""
    return base64.b64decode(data[header.end() :]) if (header := _DATA_URL.match(data)) else data


@contextmanager
def _naming_the_cause() -> Iterator[None]:
    try:
        yield
    except UnusableImage:
        raise
    except Image.DecompressionBombError as error:
        raise UnusableImage(f"the image has more than {MAX_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        raise UnusableImage(f"not an image in a known format ({', '.join(FORMATS)}, PDF)") from error
    except (OSError, SyntaxError, ValueError, TypeError, EOFError, RuntimeError) as error:
        raise UnusableImage(f"the image is damaged: {error}") from error


def _check_size(width: float, height: float) -> None:
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if min(width, height) < 1:
        raise UnusableImage("the image has no pixels")


def _page_index(page: int | None, pages: int) -> int:
    if page is None and pages > 1:
        raise WrongPlace(f"it has {pages} pages: say which `page` holds the signature")
    if page is not None and not 1 <= page <= pages:
        raise WrongPlace(f"there is no page {page}: it has {pages}, counted from 1")
    return (page or 1) - 1


def _opened(data: bytes, page: int | None) -> Image.Image:
    if not data:
        raise UnusableImage("the file is empty")
    if re.match(_LEADING + rb"(<|data:image/)", data) and b"svg" in data[:1024]:
        raise UnusableImage("SVG is not read: save the signature as PNG")
    image = Image.open(io.BytesIO(data), formats=FORMATS)
    # Other formats' further frames are previews, depth maps or animation.
    if index := _page_index(page, getattr(image, "n_frames", 1) if image.format == "TIFF" else 1):
        image.seek(index)
    image.draft("L", None)  # a JPEG's colours are then not decoded at all
    return image


def _rendered(data: bytes, page: int | None) -> Pixels:
    import pypdfium2

    with _PDFIUM, pypdfium2.PdfDocument(data) as document:
        document.init_forms()  # a signature may be a form field's picture
        sheet = document[_page_index(page, len(document))]
        scale = min(PDF_DPI / 72, math.sqrt(PDF_PIXELS / math.prod(sheet.get_size())))
        for scan in sheet.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]):
            _check_size(*scan.get_px_size())
        # The page's size is rounded up to pixels, and one too many would resample a scan.
        return np.array(sheet.render(scale * (1 - 1e-6), grayscale=True).to_numpy().squeeze(), ndmin=2)


def _from_array(array: NDArray[Any]) -> Image.Image:
    if array.ndim not in (2, 3) or array.shape[2:] not in ((), (1,), (3,), (4,)) or array.dtype.kind not in "buif":
        raise UnusableImage(
            f"an array must hold numbers as (height, width) or (height, width, channels): {array.shape}"
        )
    _check_size(*array.shape[:2])
    return Image.fromarray(_as_bytes(array if array.shape[2:] != (1,) else array[..., 0]))


def _as_bytes(array: NDArray[Any]) -> Pixels:
    if array.dtype == np.uint8:
        return array
    deep = array.astype(np.float32)
    if not np.isfinite(deep).all():
        raise UnusableImage("the image holds values that are not finite")
    deep -= deep.min(initial=0)
    deep *= 255 / (deep.max() or 1)
    return np.rint(deep, out=deep).astype(np.uint8)


def _grey(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips deep images instead of scaling them
        return _as_bytes(np.asarray(image))
    if not image.has_transparency_data:
        return np.asarray(image if image.mode == "L" else image.convert("L"))
    layer = image if image.mode == "RGBA" else image.convert("RGBA")
    opacity, tones = np.asarray(layer.getchannel("A")), np.asarray(layer.convert("L"))
    is_mostly_clear = 2 * cv2.countNonZero(opacity) < opacity.size
    if is_mostly_clear and cv2.meanStdDev(tones, mask=(opacity > opacity.max() // 2).view(np.uint8))[1] < ONE_TONE:
        return np.asarray(255 - opacity)  # a signature pad's ink, in any colour
    return np.asarray(255 - cv2.multiply(255 - tones, opacity, scale=1 / 255))
