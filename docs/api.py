"""Write api.md from the docstrings of the public classes: `python docs/api.py`."""

import inspect
import re
from pathlib import Path

import inkproof

PAGE = Path(__file__).with_suffix(".md")
PUBLIC = {
    "Verifier": ["load", "verify", "enrol", "locate", "explain", "preprocess"],
    "Verdict": [],
    "Enrolment": ["save", "load", "to_bytes", "from_bytes"],
    "Account": [],
    "Scan": [],
    "InputError": [],
}
TOP = """<!-- Written by `python docs/api.py`. -->
# Python reference

These names come from `inkproof`. [Verifying](verifying.md#python) has an example,
and explains a verdict's fields and codes."""


def _section(heading: str, documented: object) -> str:
    text = re.sub(r"^ {4}(\w+): ", r"- `\1`: ", inspect.getdoc(documented) or "", flags=re.MULTILINE)
    text = re.sub(r"^(Args|Attributes|Raises|Returns):\n *", r"**\1**\n\n", text, flags=re.MULTILINE)
    return f"{heading}\n\n{text}"


def page() -> str:
    """Return the page as Markdown."""
    parts = [TOP]
    for name, methods in PUBLIC.items():
        parts.append(_section(f"## {name}", kind := getattr(inkproof, name)))
        for method in (getattr(kind, each) for each in methods):
            arguments = (each for each in inspect.signature(method).parameters.values() if each.name != "self")
            written = ", ".join(str(each.replace(annotation=each.empty)) for each in arguments)
            parts.append(_section(f"### `{name}.{method.__name__}({written})`", method))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
