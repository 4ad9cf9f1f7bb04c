"""Seeded nonsense for the readers of layouts, manifests and archives. Each gives a sound result or an InputError."""

import io
import random
import zipfile
from collections import Counter
from functools import partial
from pathlib import Path

import pytest

from inkproof.data import source as sources
from inkproof.data.layouts import recognise
from inkproof.data.source import File, Source, open_source
from inkproof.errors import InputError

NAMES = ["ana", "Ana", "007", "7", "genuine", "forged", "forg", "F", "g", "train", "test", "scans", "ana_forg", "é"]
NAMES += [
    "名前",
    "a b",
    "=1+1",
    "NA",
    "x.png",
    "-",
    "_",
    "(1)",
    "ß",
    "İ",
    "²",
    "real fake",
    "full_org",
    "%s",
    "{0}",
    "[a",
]
NOISE = [*b",;\t|\"'\r\n\0\\/. =\xff\xc3", *b"aF0"]
FILES = [f"{writer}/{number}.png" for writer in ("ana", "ben") for number in range(3)]
LISTING = "path,writer,label,person\n" + "".join(
    f"{path},{path[:3]},{'forged' if '2' in path else 'genuine'},\n" for path in FILES
)


def in_memory(files):
    return Source(Path("upload"), {name: File(len(data), partial(io.BytesIO, data)) for name, data in files.items()})


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at, length = rng.randrange(len(data)), rng.choice([0, 1, 1, 8])
        data[at : at + length] = rng.choice([b"", bytes([rng.choice(NOISE)]) * max(1, length), data[at - 20 : at]])
    return bytes(data)


def entries_of(source, outcomes, **options):
    try:
        entries = recognise(source, "own", **options).entries
    except InputError as error:
        assert source.location.name in str(error)
        entries = []
    outcomes["read" if entries else "refused"] += 1
    for entry in entries:
        assert entry.path in source.files and entry.writer and entry.person and entry.label in ("genuine", "forged")
    return entries


def test_random_trees_never_make_a_forgery_genuine():
    rng, outcomes = random.Random(0), Counter()
    for _ in range(3000):
        levels = [rng.sample(NAMES, rng.randint(1, 3)) for _ in range(rng.randint(1, 4))]
        files = {"/".join(map(rng.choice, levels)) + f"{rng.randrange(3)}.png": b"" for _ in range(rng.randint(1, 9))}
        pattern = rng.choice([None, None, "{writer}/*", "{writer}/{label}/*", mutated(b"(?P<writer>\\w+)/.*", rng)])
        pattern = pattern.decode(errors="replace") if isinstance(pattern, bytes) else pattern
        for entry in entries_of(in_memory(files), outcomes, pattern=pattern):
            assert pattern or entry.label == "forged" or not {"forged", "forg", "ana_forg"} & {*entry.path.split("/")}
    assert min(outcomes["read"], outcomes["refused"]) > 200


def test_a_damaged_manifest_never_makes_a_forgery_genuine():
    rng, outcomes = random.Random(0), Counter()
    for _ in range(4000):
        listing = mutated(LISTING.encode(), rng)
        for entry in entries_of(in_memory(dict.fromkeys(FILES, b"") | {"list.csv": listing}), outcomes):
            assert entry.label == "forged" or "2" not in entry.path or listing.count(b"forged") < 2, listing
    assert min(outcomes["read"], outcomes["refused"]) > 200


def archive(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as packed:
        for name, content in files.items():
            packed.writestr(zipfile.ZipInfo(name), content, method)
    return data.getvalue()


def test_a_damaged_archive_never_gives_other_bytes(tmp_path):
    rng, outcomes, whole = random.Random(0), Counter(), archive(dict.fromkeys(FILES, b"pixels" * 20))
    for _ in range(2000):
        (tmp_path / "scans.zip").write_bytes(mutated(whole, rng))
        try:
            with open_source(tmp_path / "scans.zip") as source:
                assert {source.read(entry.path) for entry in entries_of(source, outcomes)} <= {b"pixels" * 20}
        except InputError as error:
            assert "scans.zip" in str(error)
            outcomes["damaged"] += 1
    assert min(outcomes["read"], outcomes["damaged"]) > 100


@pytest.mark.parametrize(
    ("method", "cause"),
    [(zipfile.ZIP_DEFLATED, "would grow"), (zipfile.ZIP_BZIP2, "Deflate"), (zipfile.ZIP_LZMA, "Deflate")],
)
def test_an_archive_cannot_unpack_without_bound(tmp_path, monkeypatch, method, cause):
    monkeypatch.setattr(sources, "HARMLESS_BYTES", 1 << 20)
    (tmp_path / "scans.zip").write_bytes(archive({"ana/1.png": bytes(2 << 20)}, method))
    with pytest.raises(InputError, match=cause), open_source(tmp_path / "scans.zip"):
        pass


def test_an_archives_links_become_plain_files(workspace, inkproof, tmp_path):
    (secret := tmp_path / "secret").write_text("secret")
    with zipfile.ZipFile(tmp_path / "scans.zip", "w") as packed:
        for name in FILES:
            (link := zipfile.ZipInfo(name)).external_attr = 0o120777 << 16
            packed.writestr(link, str(secret))
    inkproof("import", "own", tmp_path / "scans.zip")
    assert {(workspace / "data/raw/own" / name).read_text() for name in FILES} == {str(secret)}
