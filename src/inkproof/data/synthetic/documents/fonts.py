"""The system's fonts and word list. `make networks` names the Debian packages that hold them."""

from functools import cache
from pathlib import Path

from numpy.random import Generator
from PIL import ImageFont

from inkproof.data.synthetic.documents.drawing import pick
from inkproof.errors import InputError

SHARE = Path("/usr/share")
FAMILIES = {
    "text": "Liberation* Nimbus*.otf C059*.otf P052*.otf URW*.otf DejaVuS* Lato-* OldStandard* EBGaramond12* Free*",
    "typewriter": "NimbusMono*.otf LiberationMono* GNUTypewriter* FreeMono.ttf FreeMonoBold.ttf DejaVuSansMono.ttf",
    "digits": "OCRA* OCRB.otf Jura* NimbusSans-Bold.otf C059-Bold.otf",
    "script": "Z003*.otf TypoScript* DancingScript* Kaushan* lobster* Leckerli* EBGaramond12-Italic*",
    "handwriting": "dkg.ttf Breip.ttf Kristi* Rufs* Ecolier-court* BecauseWe[CLM]* Dancing*-R* ComicNeue-Light.*",
    "icons": "FontAwesome.otf",
    "devanagari": "NotoS*Devanagari-*",
    "bengali": "NotoS*Bengali-*",
    "arabic": "NotoNaskhArabic-* NotoSansArabic-* NotoNastaliqUrdu-R*",
    "chinese": "ukai.ttc wqy-microhei.ttc",
    "thai": "NotoS*Thai-*",
    "tamil": "NotoS*Tamil-*",
    "hebrew": "NotoS*Hebrew-*",
}
# The first and last code point of each script's letters, and the vowel signs that may follow one.
ALPHABETS = {
    "devanagari": (0x915, 0x939, "\u093e\u093f\u0940\u0941\u0947\u094b\u0902"),
    "bengali": (0x995, 0x9A8, "\u09be\u09bf\u09c0\u09c1\u09c7\u09cb"),
    "arabic": (0x627, 0x63A, "\u0644\u0645\u0646\u0647\u0648\u06cc\u06a9"),
    "chinese": (0x4E00, 0x9FA5, ""),
    "thai": (0xE01, 0xE2E, "\u0e34\u0e32"),
    "tamil": (0xBAE, 0xBB5, "\u0bbe\u0bbf"),
    "hebrew": (0x5D0, 0x5EA, ""),
}


@cache
def family(name: str) -> list[Path]:
    """Return the installed font files of a family."""
    found = {path for pattern in FAMILIES[name].split() for path in (SHARE / "fonts").rglob(pattern)}
    if not (files := sorted(path for path in found if path.suffix in (".ttf", ".otf", ".ttc"))):
        raise InputError(f"{SHARE / 'fonts'} has no {name} font: `make networks` installs them")
    return files


@cache
def load(path: Path, size: int) -> ImageFont.FreeTypeFont:
    """Load a font at a size in pixels."""
    return ImageFont.truetype(path, size)


def word(rng: Generator) -> str:
    """Return a random English word."""
    return pick(rng, _dictionary())[: rng.integers(2, 12)]


def syllable(rng: Generator, script: str) -> str:
    """Return a random syllable of a script."""
    first, last, signs = ALPHABETS[script]
    return chr(rng.integers(first, last + 1)) + (pick(rng, signs) if signs and rng.random() < 0.55 else "")


@cache
def _dictionary() -> list[str]:
    words = (SHARE / "dict/american-english").read_text(encoding="utf-8").lower().split()
    return [each for each in words if each.isascii() and each.isalpha()]
