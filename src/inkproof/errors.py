"""Faults that the user can mend. Anything else that is raised is a bug of ours."""

from collections.abc import Iterable


class InputError(ValueError):
    """A file, folder or setting is unusable. The message names it and the cause."""


class UnusableImage(InputError):
    """An image holds no signature that can be read. The caller adds which image it was."""


def some(items: Iterable[object], limit: int = 5) -> str:
    """The first few items, for a message."""
    texts = [str(item) for item in items]
    return ", ".join(texts[:limit]) + (f" and {len(texts) - limit} more" if len(texts) > limit else "")
