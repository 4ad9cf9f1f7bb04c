"""Image bytes to grey pixels."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from inkproof.errors import UnusableImage

Pixels = NDArray[np.uint8]

# Named, so that an upload never reaches the Pillow plugins that start other programs.
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM", "JPEG2000")
MAX_PIXELS = 64_000_000  # an A4 page at 600 dpi has 35 million


def decode(data: bytes) -> Pixels:
    """Return the image upright and in 8-bit grey."""
    if not data:
        raise UnusableImage("the file is empty")
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        ImageOps.exif_transpose(image, in_place=True)
        return _grey(image)
    except Image.DecompressionBombError as error:
        raise UnusableImage(f"the image has more than {MAX_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        raise UnusableImage(f"not an image in a known format ({', '.join(FORMATS)})") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise UnusableImage(f"the image is damaged: {error}") from error


def _grey(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips deep images instead of scaling them
        deep = np.asarray(image, dtype=np.float32)
        return np.asarray(np.rint(deep * (255 / (deep.max() or 1))).clip(0, 255), dtype=np.uint8)
    if not image.has_transparency_data:
        return np.asarray(image.convert("L"))
    layer = image.convert("RGBA")
    opacity = np.asarray(layer.getchannel("A"))
    if np.median(opacity) == 0:  # a signature pad: whatever is opaque is ink, in any colour
        return np.asarray(255 - opacity)
    return np.asarray(Image.alpha_composite(Image.new("RGBA", layer.size, "white"), layer).convert("L"))
