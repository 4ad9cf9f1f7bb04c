"""Find the signatures in an image, be it one signature's close-up or a whole document, and keep their strokes alone."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from inkproof.config import Profile
from inkproof.errors import Obscured, Unsigned
from inkproof.files import digest, file_digest
from inkproof.imaging import locator, segmentation
from inkproof.imaging.background import darkness, marks
from inkproof.imaging.decode import Pixels
from inkproof.imaging.erasing import (
    CLEAN,
    CLUTTERED,
    SURE,
    clutter_share,
    doubtful_share,
    pen_ink,
    shows_print,
    without_solid_shapes,
)
from inkproof.imaging.locator import Located, locate
from inkproof.imaging.scan import Box
from inkproof.imaging.segmentation import close_up_view, segment
from inkproof.imaging.strokes import grown, pen_width, signature_box, without_small_components

WORKING_PIXELS = 4_200_000  # a larger image is searched at a whole fraction of its size
BROADEST_PEN = 8  # pixels; broader strokes are reduced
# The pen's path, in its own widths. Public datasets' signatures have 100 to 4,500; a tick or an X has 20 to 40.
MIN_PATH = 50
FLATTEST_UNDERLINE = 110
SMALL_IN_VIEW = 0.3  # a signature that takes less of a cluttered view gets a closer one
# Of a signature's mean side: how much a closer view takes in around it, and how much its reported box does.
SURROUNDINGS, MARGIN = 0.15, 0.1
# Where the network is sure of no stroke, it is given this much in logits. What it then finds must be long and dark,
# unlike a stray letter or a cheque's pattern.
BENEFIT_OF_DOUBT, UNSURE_PATH, UNSURE_DARKNESS = 3.0, 200, 120


@dataclass(frozen=True)
class Signature:
    """One signature's pen strokes, cropped, and where they lie."""

    dark: Pixels
    mask: Pixels
    box: Box  # tight, in pixels of the image that was searched
    confidence: float
    on_page: bool = False  # whether the locator found it, in a document
    doubt: float = 0  # from 0 to 1: how much of its ink could not be told from print
    is_unsure: bool = False  # none of it could, so it may be no signature at all

    def check_sure(self) -> None:
        """Raise `Obscured` unless it is fit to be a reference or to be learnt from."""
        if self.is_unsure:
            raise Obscured("it may be signed, but no strokes could be told from print")

    def outline(self, searched: Box) -> list[int]:
        """Return its box as users see it: with a margin, and in pixels of the whole image."""
        left, top, width, height = self.box.padded(MARGIN * math.sqrt(self.box.area), (searched.height, searched.width))
        return [int(side) for side in (searched.left + left, searched.top + top, width, height)]

    def runs_off(self, searched: Box) -> bool:
        """Return whether it meets one edge of the image and is clear of the opposite one, unlike a tight crop."""
        before = np.array(self.box[:2])
        margins = np.stack([before, searched[2:] - before - self.box[2:]])
        return bool(((margins.min(0) <= 1) & (margins.max(0) > 0.04 * max(self.box[2:]))).any())


@cache
def networks_digest() -> str:
    """Return a hash of the two networks, which decide what is found."""
    return digest([file_digest(module.WEIGHTS) for module in (segmentation, locator)])


def find_signatures(grey: Pixels, min_component: int = Profile().min_component) -> list[Signature]:
    """Return the signatures in an image, the most certain first, or raise `Unsigned`."""
    marked = _Marked.of(grey)
    view = close_up_view(marked.dark)
    logits, is_document = segment(view)
    found: list[Signature] = []
    if not is_document:
        try:
            found = [_in_close_up(grey, marked, view, logits, min_component)]
        except Unsigned:
            if max(marked.dark.shape) < segmentation.PAGE_SIDE:  # in a larger image, the view may have been too coarse
                raise
        if found and (not found[0].is_unsure or max(marked.dark.shape) < segmentation.PAGE_SIDE):
            return found

    for located in locate(marked.dark):
        with suppress(Unsigned):
            box = marked.box.part(cv2.boundingRect(located.own), located.own.shape)
            signature = _closer(grey, box, min_component, (located, marked.box))
            found.append(replace(signature, confidence=located.confidence, on_page=True))
    if not found:
        raise Unsigned("it is unsigned: no signature was found on the page")
    return [each for each in found if not each.is_unsure] or found


def as_signature(dark: Pixels, mask: Pixels, min_component: int) -> Signature:
    """Take all the strokes in a mask for one signature, and crop them without the dust around them."""
    whole = Box.around(mask)
    if (step := int(pen_width(mask) / BROADEST_PEN) + 1) > 1 and min(mask.shape) >= 32 * step:
        dark = _reduced(dark, step)
        mask = marks(dark)
    mask = without_small_components(mask, min_component, reach=5)
    rows, columns = signature_box(mask, FLATTEST_UNDERLINE)
    if _path_length(strokes := mask[rows, columns]) < MIN_PATH:
        raise Unsigned("the image holds a small mark, but no pen strokes long enough for a signature")
    box = whole.part((columns.start, rows.start, *strokes.shape[::-1]), mask.shape)
    return Signature(dark[rows, columns], strokes, box, confidence=1.0)


@dataclass(frozen=True)
class _Marked:
    """The part of an image that has marks on it."""

    dark: Pixels
    mask: Pixels
    box: Box

    @classmethod
    def of(cls, grey: Pixels, within: Box | None = None) -> _Marked:
        within = within or Box.around(grey)
        grey = grey[within.slices]
        if (step := math.ceil(math.sqrt(grey.size / WORKING_PIXELS))) > 1 and min(grey.shape) >= step:
            grey = _reduced(grey[: len(grey) // step * step, : grey.shape[1] // step * step], step)
        dark = darkness(grey)
        mask = marks(dark)
        if not (inked := Box(*cv2.boundingRect(mask))).area:
            raise Unsigned("the image is blank")
        return cls(dark[inked.slices], mask[inked.slices], within.part(inked, dark.shape))


def _in_close_up(grey: Pixels, marked: _Marked, view: Pixels, logits: np.ndarray, min_component: int) -> Signature:
    signature = _cleaned(marked, view, logits, min_component)
    is_small = signature.box.area < SMALL_IN_VIEW * marked.box.area
    if not (is_small and clutter_share(view, logits) >= CLUTTERED):
        return signature
    # So coarse a view may have missed its ends. What was doubtful further away may be a part of it too.
    closer = _closer(grey, signature.box.padded(0.15 * max(signature.box[2:]), grey.shape), min_component)
    return replace(closer, doubt=max(closer.doubt, signature.doubt), is_unsure=closer.is_unsure or signature.is_unsure)


def _closer(grey: Pixels, box: Box, min_component: int, page: tuple[Located, Box] | None = None) -> Signature:
    """Look again at a box and its surroundings, at full resolution, leaving out the page's other handwriting."""
    marked = _Marked.of(grey, box.padded(SURROUNDINGS * math.sqrt(box.area), grey.shape))
    view = close_up_view(marked.dark)
    logits, _ = segment(view)
    if page:
        located, page_box = page
        others = grown(located.others, 5) > grown(located.own, 3)
        logits[_resampled(others.view(np.uint8), page_box, marked.box, view.shape) > 0] = -10
    return _cleaned(marked, view, logits, min_component)


def _cleaned(marked: _Marked, view: Pixels, logits: np.ndarray, min_component: int) -> Signature:
    logits = without_solid_shapes(view, logits)
    clutter, doubt = clutter_share(view, logits), 0.0
    if clutter >= CLEAN and shows_print(view, logits):
        doubt = doubtful_share(view, logits)
    else:  # nothing is erased, though some of it may be print
        clutter, doubt = 0, float(clutter >= CLUTTERED)
    try:
        signature = as_signature(*pen_ink(marked.dark, marked.mask, logits, clutter), min_component)
    except Unsigned:
        if clutter < CLEAN:
            raise
        signature = _unsure_strokes(marked, logits, clutter, min_component)
    belief = 1 / (1 + np.exp(-logits[(view > 80) & (logits > 0)]))
    confidence = float(belief.mean()) if belief.size else 0.0
    box = marked.box.part(signature.box, marked.dark.shape)
    return replace(signature, box=box, confidence=confidence, doubt=doubt)


def _unsure_strokes(marked: _Marked, logits: np.ndarray, clutter: float, min_component: int) -> Signature:
    """Look for neat handwriting among print, which must not be reported as no signature."""
    with suppress(Unsigned):
        strokes = pen_ink(marked.dark, marked.mask, logits + BENEFIT_OF_DOUBT * (logits > -SURE), clutter)
        found = as_signature(*strokes, min_component)
        # Handwriting winds, and so is much longer than it is wide, unlike a ruled line.
        least_path = max(UNSURE_PATH, 1.5 * max(found.mask.shape) / pen_width(found.mask))
        if _path_length(found.mask) >= least_path and np.median(found.dark[found.mask > 0]) >= UNSURE_DARKNESS:
            return replace(found, is_unsure=True)
    raise Unsigned("it is unsigned: it holds print or other marks, but no pen strokes")


def _path_length(mask: Pixels) -> float:
    """Return the length of the strokes, in pen widths."""
    return cv2.countNonZero(mask) / max(1, pen_width(mask)) ** 2


def _reduced(image: Pixels, step: int) -> Pixels:
    return np.asarray(cv2.resize(image, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA))


def _resampled(mask: Pixels, covers: Box, wanted: Box, shape: tuple[int, ...]) -> Pixels:
    """Return the part of a mask that lies in the `wanted` box, in this shape."""
    density = np.divide(mask.shape[::-1], covers[2:])
    zoom = density * wanted[2:] / shape[::-1]
    corner = density * np.subtract(wanted[:2], covers[:2]) + zoom / 2 - 0.5
    sources = np.column_stack([np.diag(zoom), corner])
    return np.asarray(cv2.warpAffine(mask, sources, shape[::-1], flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP))
