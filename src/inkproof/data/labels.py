"""The words that people use for labels, in folder names, file names and manifests."""

import re
from pathlib import PurePosixPath

from inkproof.config import FORGED, GENUINE

_LABELS = {
    **dict.fromkeys(["genuine", "genuines", "gen", "real", "original", "originals", "org", "orig"], GENUINE),
    **dict.fromkeys(["authentic", "reference", "references", "ref", "refs"], GENUINE),
    **dict.fromkeys(["forged", "forgery", "forgeries", "forge", "forges", "forg", "forgs", "fake", "fakes"], FORGED),
    **dict.fromkeys(["fraud", "frauds", "fraudulent", "skilled", "simulated", "imitation", "imitations"], FORGED),
    **dict.fromkeys(["counterfeit", "counterfeits"], FORGED),
}
# Words that, alone or with label words, make a folder's name say what it holds rather than who signed.
_PARTS = {"train", "training", "test", "testing", "val", "valid", "validation", "dev", "eval", "holdout"}
_PARTS |= {"fold", "batch", "part"}
_CONTENTS = {"offline", "online", "full", "signature", "signatures", "sig", "sigs", "image", "images", "scan", "scans"}
_CONTENTS |= {"data", "dataset", "set", "samples", "all"}
_UNCLEAR = {"questioned", "disputed", "disguised", "query", "queries", "unknown", "true", "false", "good", "bad"}
_UNCLEAR |= {"positive", "negative", "pos", "neg", "random", "simple", "unskilled", "invalid"}
_SKILLED_KINDS = {"skilled", "simulated", "traced", "tracing", "freehand", "practised", "practiced", "opposite"}
_UNSKILLED_KINDS = {"random", "simple", "unskilled", "casual", "blind", "naive", "zero"}


def words(name: str) -> list[str]:
    """Split a name into lower-case words, also where a capital starts one."""
    return [word.casefold() for word in re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))]


def labels_in(name: str) -> set[str]:
    """Return the labels that any word of a name stands for."""
    return {_LABELS[word] for word in words(name) if word in _LABELS}


def forgery_kind(text: str) -> str:
    """Return the word in a label or a folder's name that says how a forgery was made, or nothing."""
    found = set(words(text))
    return min(found & _UNSKILLED_KINDS or found & _SKILLED_KINDS, default="")


def is_unskilled(kind: str, layout: str) -> bool:
    """Return whether a forgery was made without sight of the signature. UTSig's "simple" ones are skilled."""
    return forgery_kind(kind) in _UNSKILLED_KINDS and layout != "UTSig"


def is_generic(name: str) -> bool:
    """Return whether the name says what a folder holds (`train`, `Offline Genuine`), and so cannot be a writer's."""
    found = set(words(name))
    if _is_numbered(name) and found <= {"sig", "signature"}:  # `sig017`
        return False
    return bool(found) and found <= _LABELS.keys() | _PARTS | _CONTENTS | _UNCLEAR


def is_neutral(name: str) -> bool:
    """Return whether a folder (`train`, `scans`) says nothing about writer or label."""
    return is_generic(name) and set(words(name)) <= _PARTS | _CONTENTS


def label_of(name: str) -> str | None:
    """Return the label, if the name is one and nothing else."""
    if short := {"g": GENUINE, "f": FORGED}.get(name.casefold()):
        return short
    found = labels_in(name)
    return found.pop() if len(found) == 1 and is_generic(name) and not _is_numbered(name) else None


def casts_doubt(name: str) -> bool:
    """Return whether what lies under a folder of this name may not be genuine."""
    return FORGED in labels_in(name) or bool(set(words(name)) & {"questioned", "disputed", "disguised"})


def named_like_a_forgery(path: str, writer: str) -> bool:
    """Return whether a file is named like `forged_1.png` or `017-F-02.png`, apart from its writer's name."""
    stem = PurePosixPath(path).stem
    found = set(words(re.sub(r"[0-9a-f]{8}[0-9a-f-]*", " ", stem, flags=re.IGNORECASE)))  # a hash is full of Fs
    return any(word in ("f", "cf", "false") or _LABELS.get(word) == FORGED for word in found - set(words(writer)))


def hints_at_forgery(path: str, writer: str) -> bool:
    """Return whether anything in a path, folders included, speaks against taking it for genuine without a label."""
    return FORGED in labels_in(path) or named_like_a_forgery(path, writer)


def _is_numbered(name: str) -> bool:
    return any(map(str.isdigit, name))


def split_suffix(name: str) -> tuple[str, str | None]:
    """Split a label off the end of a name: `017_forg` gives (`017`, forged), and `017` gives (`017`, None)."""
    match = re.fullmatch(r"(.+?)[-_]+([^\W\d_]+)", name)
    if match and match[2].casefold() in _LABELS:
        return match[1], _LABELS[match[2].casefold()]
    return name, None
