"""The record of erased scans, which git keeps so that no clone imports them again. It holds hashes alone."""

from pathlib import Path

from inkproof.files import read_json, write_json

SUFFIX = ".forgotten"


def forgotten_scans(raw: Path) -> set[str]:
    """Return the SHA-256 of every scan that was erased from any dataset in this folder."""
    return {sha256 for record in raw.glob(f"*{SUFFIX}") for sha256 in read_json(record)["scans"]}


def add_forgotten(record: Path, scans: set[str], versions: dict[str, str]) -> None:
    """Record erased scans, and the version of the data that replaces each one that held them."""
    before = read_json(record) if record.exists() else {"scans": [], "versions": {}}
    followed = {old: versions.get(new, new) for old, new in before["versions"].items()}
    write_json(record, {"scans": sorted(scans.union(before["scans"])), "versions": followed | versions})
