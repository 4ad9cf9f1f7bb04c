"""Where a verb may write."""

from pathlib import Path

from inkproof.errors import InputError
from inkproof.verifier.enrolment import holds_an_enrolment
from inkproof.workspace.ignore import keep_output_out_of_git


def prepare_out(out: Path, inputs: list[Path]) -> None:
    """Refuse a place where something would be lost, or where a picture would become one of a folder's references."""
    if out.is_symlink() or (out.exists() and not out.is_file()):
        raise InputError(f"{out} is not a plain file, and would be replaced by one: choose another place")
    if holds_an_enrolment(out):
        raise InputError(f"{out} is an enrolment, and would be overwritten: choose another place")
    if any(path.resolve() in (out.resolve(), out.resolve().parent) for path in inputs):
        raise InputError(f"{out} would overwrite an input, or join the references: choose another place")
    keep_output_out_of_git(out)
