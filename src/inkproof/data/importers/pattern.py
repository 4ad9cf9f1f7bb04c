"""A layout that the user describes with --pattern."""

import re
from itertools import product

from inkproof.config import FORGED, GENUINE
from inkproof.data.labels import forgery_kind, hints_at_forgery, is_generic, label_of
from inkproof.data.manifest import Entry, Layout
from inkproof.errors import InputError, some


def read_pattern(images: list[str], pattern: str) -> Layout:
    """Read each image's writer and label from its path with the user's pattern."""
    # Each wildcard takes as little and as much as it can. If that changes a field, the template is ambiguous.
    matcher, *others = (
        _compiled(pattern, f"[^/]+{field}", f"[^/]*{star}") for field in ("?", "") for star in ("", "?")
    )
    matches = {path: matcher.search(path) for path in images}
    if missed := [path for path, match in matches.items() if not match]:
        raise InputError(f"--pattern does not match {some(missed)}")
    entries, has_labels = [], bool({"label", "forged"} & set(matcher.groupindex))
    for path, match in matches.items():
        assert match
        for name, other in product(match.groupdict(), filter(None, (each.search(path) for each in others))):
            if match[name] != other[name]:
                raise InputError(
                    f"{path}: the {name} may be {match[name]!r} or {other[name]!r}; "
                    "say which with a regular expression, such as (?P<writer>[^/]+)_\\d+\\.png"
                )
        fields = {name: value for name, value in match.groupdict().items() if value}
        label = FORGED if "forged" in fields else label_of(fields.get("label", GENUINE))
        if label is None:
            raise InputError(f"{path}: the label {fields['label']!r} is unclear; match forgeries with (?P<forged>...)")
        if "writer" not in fields or is_generic(fields["writer"]):
            raise InputError(f"{path}: --pattern finds no writer, or one named like a label")
        if not has_labels and hints_at_forgery(path, fields["writer"]):
            raise InputError(f"{path} is named like a forgery, but --pattern has no {{label}}")
        kind = forgery_kind(fields.get("label", ""))
        entries.append(Entry.of(path, fields["writer"], label, fields.get("person", ""), kind))
    return Layout("pattern", entries, has_labels=has_labels)


def _compiled(pattern: str, field: str, star: str) -> re.Pattern[str]:
    """Compile a regular expression with named groups, or a template such as `{label}/{writer}_*.png`."""
    if "(?P<" not in pattern:
        pieces = {f"{{{name}}}": f"(?P<{name}>{field})" for name in ("writer", "label", "person")} | {"*": star}
        parts = re.split(r"(\{\w+\}|\*)", pattern)
        pattern = "(?:^|/)" + "".join(pieces.get(part, re.escape(part)) for part in parts) + "$"
    try:
        matcher = re.compile(pattern, re.IGNORECASE)
    except re.error as error:
        raise InputError(f"--pattern is not valid: {error}") from error
    if "writer" not in matcher.groupindex:
        raise InputError("--pattern needs {writer} or (?P<writer>...)")
    return matcher
