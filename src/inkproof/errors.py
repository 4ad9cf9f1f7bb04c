"""The errors that a user can act on. Anything else that is raised is a bug of ours."""

from collections.abc import Iterable
from typing import Self


class InputError(ValueError):
    """A file, folder or setting is unusable. The message names it and the cause."""

    code = "invalid"  # a stable word for the kind of fault, for programs to act on

    def about(self, name: object) -> Self:
        """Return the same error, with the name of the input before its message."""
        return type(self)(f"{name}: {self}")


class Unreadable(InputError):
    """A file is missing, damaged, too large or of an unknown format."""

    code = "unreadable"


class UnusableImage(Unreadable):
    """An image yields no signature. The caller adds which image it was."""


class Unsigned(UnusableImage):
    """An image was read, and holds no signature."""

    code = "unsigned"


class Obscured(UnusableImage):
    """An image may hold a signature, but its strokes cannot be told from print."""

    code = "obscured"


class WrongPlace(UnusableImage):
    """A box or a page number does not fit the image, or is needed and missing."""

    code = "wrong_place"


class Outage(OSError):
    """An outage of MLflow or S3. Trying again later may succeed."""


class Diverged(ArithmeticError):
    """A training's loss or scores are no longer finite."""


def some(items: Iterable[object], limit: int = 5) -> str:
    """Return the first few items, for a message."""
    texts = [str(item) for item in items]
    return ", ".join(texts[:limit]) + (f" and {len(texts) - limit} more" if len(texts) > limit else "")
