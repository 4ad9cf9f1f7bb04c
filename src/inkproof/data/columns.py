"""Match the column names and keys that users write to ours. A near miss is refused rather than passed over."""

import re
from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher

from inkproof.errors import InputError

BOX_SIDES = ("left", "top", "width", "height")
PLACE = {"box": "box", "page": "page", "pageno": "page", "pagenumber": "page", "pagenum": "page"}
# What a column of one of these names should be called instead. Other tools give corners, so none is read as a box.
_HINTS = {
    r"\w*box(es|[xywh]\d?|left|top|width|height)?|roi|crop|rect(angle)?|coord\w*|[xy](\d|min|max)?|right|bottom": (
        "give the signature's place as `box`, with LEFT,TOP,WIDTH,HEIGHT"
    ),
    r"page(s|index|idx|nr)": "give `page`, counted from 1",
    r"(max)?(far|frr)|threshold": "the error rates are set for all rows at once, with max_far and max_frr",
    r"signator(y\d*|ies)|enroll?ments?": "signatories and stored enrolments cannot be given in this way",
    r"query(\d+|image|path|file)|queries": "a row has one `query`",
    r"refs|ref(erence)?((image|path|file|img)s?\d*|\d+)|reference[a-e]": "give all the references as `reference`",
}
_MAILBOXES = {"pobox", "postbox", "mailbox", "inbox", "lockbox", "checkbox"}


def plain(title: str) -> str:
    """Return a title in lower case, without spaces and punctuation."""
    return re.sub(r"[\s_.:#()-]", "", title.casefold())


def named(titles: Iterable[str], synonyms: Mapping[str, str]) -> list[str]:
    """Return our name for each title, or its plain form if it is the user's own."""
    return [synonyms.get(name, name) for name in map(plain, titles)]


def check_titles(titles: list[str], synonyms: Mapping[str, str]) -> None:
    """Refuse two titles for one thing, and a title that seems to mean one of ours and would go unread."""
    names, ours = named(titles, synonyms), set(synonyms.values())
    for title, name in zip(titles, names, strict=True):
        if name in ours:
            if names.count(name) > 1:
                raise InputError(f"two columns could hold the {name}; remove or rename one")
        elif hint := _hint(name, ours):
            raise InputError(f"{title!r} would not be read: {hint}, or rename it if it is your own")
    if {"left", "top"} & set(names) and ("box" in names or not set(BOX_SIDES) <= set(names)):
        raise InputError(f"give the signature's place either as `box`, or as all of {', '.join(BOX_SIDES)}")


def box_text(cells: Mapping[str, str]) -> str:
    """Return a row's box, from one column or from four."""
    sides = [cells.get(side, "").replace(",", ".") for side in BOX_SIDES] if "left" in cells else []
    return ",".join(sides) if any(sides) else cells.get("box", "")


def _hint(name: str, ours: set[str]) -> str | None:
    for own in sorted(filter(str.isalpha, ours)):
        is_close = name[:1] == own[0] and abs(len(name) - len(own)) <= 1
        if is_close and (SequenceMatcher(None, name, own).ratio() >= 0.8 or sorted(name) == sorted(own)):
            return f"call it `{own}`"
    hints = (hint for pattern, hint in _HINTS.items() if re.fullmatch(pattern, name) and name not in _MAILBOXES)
    return next(hints, None)
