"""Take a form's rules and print away from around a signature, and refuse what is then not one signature."""

import cv2
import numpy as np

from inkproof.errors import UnusableImage
from inkproof.imaging.decode import Pixels
from inkproof.imaging.paper import marks
from inkproof.imaging.printing import NOT_A_SIGNATURE, erase_print, erase_prompt
from inkproof.imaging.rules import Rule, erase_rules
from inkproof.imaging.strokes import components, grown, pen_width, signature_box, without_small_components

# The pen's path, in its own widths. Public datasets' signatures have 100 to 4,500; a tick or an X has 20 to 40.
MIN_PATH, PAGE_PATH = 50, 3000
FLATTEST_UNDERLINE = 110
MIN_HEIGHT_IN_LINES_OF_PRINT = 1.3
# A box holds a few lines of print, and is not many times the size of its signature.
PAGE_LINES_OF_PRINT, PAGE_HEIGHT_IN_LINES, PAGE_AREA_IN_SIGNATURES = 3, 20, 12
MAX_ROWS_OF_WRITING, WIDEST_GAP_IN_WORDS = 4, 2.5


def signature_in(dark: Pixels, mask: Pixels, min_component: int) -> tuple[Pixels, Pixels]:
    """The darkness and the marks within the signature's box."""
    lines: list[int] = []
    rules: list[Rule] = []
    for _ in range(3):  # print hides rules, and shows what other print looks like
        if erased := erase_rules(dark, mask):
            rules, mask = rules + erased, marks(dark)
        if found := erase_print(dark, mask, lines):
            lines, mask = lines + found, marks(dark)
        if not (erased or found):
            break
    for rule in rules:
        if erase_prompt(dark, mask, (rule.columns[0], rule.centres[0])):
            mask = marks(dark)

    try:
        mask = without_small_components(mask, min_component, reach=5)
        box = signature_box(mask, FLATTEST_UNDERLINE)
        if _path(mask[box]) < MIN_PATH or len(mask[box]) < MIN_HEIGHT_IN_LINES_OF_PRINT * min(lines, default=0):
            raise UnusableImage("the image holds a small mark, but no pen strokes long enough for a signature")
    except UnusableImage as error:
        if lines or rules:
            form = "print" if lines else "ruled lines"
            raise UnusableImage(f"it is unsigned: it holds {form}, but no pen strokes") from error
        raise
    if _is_a_page(mask, mask[box], lines):
        raise UnusableImage(NOT_A_SIGNATURE)
    return dark[box], mask[box]


def _path(mask: Pixels) -> float:
    return cv2.countNonZero(mask) / pen_width(mask) ** 2


def _is_a_page(everything: Pixels, writing: Pixels, lines: list[int]) -> bool:
    is_much_printed = len(lines) >= PAGE_LINES_OF_PRINT and len(everything) > PAGE_HEIGHT_IN_LINES * np.median(lines)
    if is_much_printed and everything.size > PAGE_AREA_IN_SIGNATURES * writing.size:
        return True
    down, across = (int(np.diff(np.flatnonzero(writing.any(axis))).max(initial=0)) for axis in (1, 0))
    gap, is_crowded = max(down, across if is_much_printed else 0), bool(lines) or _path(writing) > PAGE_PATH
    if not is_crowded and gap < len(writing) / 4:  # the usual case, which needs no closer look
        return False
    word = _height_of_a_word(writing)
    return gap > WIDEST_GAP_IN_WORDS * word or (is_crowded and len(writing) > MAX_ROWS_OF_WRITING * word)


def _height_of_a_word(mask: Pixels) -> float:
    reach = round(5 * pen_width(mask)) | 1
    words = components(grown(mask, reach))[1][1:]
    heights, areas = words[:, cv2.CC_STAT_HEIGHT], words[:, cv2.CC_STAT_AREA]
    return float(np.quantile(heights, 0.5, weights=areas, method="inverted_cdf"))
