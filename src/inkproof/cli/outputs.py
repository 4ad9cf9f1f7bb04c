"""Decide where a command may write. It replaces only a file of the same kind that inkproof wrote."""

import re
from pathlib import Path

from inkproof.errors import InputError
from inkproof.files import keep_out_of_git
from inkproof.governance.marks import PAGE_MARK

# What each kind of output starts or ends with.
PICTURE = rb"(?s)\A\x89PNG.{,64}tEXtSoftware\x00inkproof"
SCORES = rb"\A[^\n]*,score,decision,reason,model,error(,code,found_box(,matched)?)?\n"
PAGE = PAGE_MARK
ONNX = rb"(?s)inkproof\.model.{,80}\Z"
_ENDS_BYTES = 1 << 16


def prepare_out(out: Path, kind: bytes, inputs: list[Path]) -> None:
    """Refuse a place where something would be lost, or where a picture would become one of a folder's references."""
    if out.is_symlink() or (out.exists() and not out.is_file()):
        raise InputError(f"{out} is not a plain file, and would be replaced by one: choose another place")
    if any(path.resolve() in (out.resolve(), out.resolve().parent) for path in inputs):
        raise InputError(f"{out} would overwrite an input, or join the references: choose another place")
    if out.exists() and out.stat().st_size and not re.search(kind, _both_ends(out)):
        raise InputError(f"{out} would be overwritten, and this command did not write it: choose another place")
    keep_out_of_git(out)


def _both_ends(path: Path) -> bytes:
    with path.open("rb") as file:
        start = file.read(_ENDS_BYTES)
        file.seek(max(len(start), path.stat().st_size - _ENDS_BYTES))
        return start + file.read()
