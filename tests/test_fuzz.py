"""Generated nonsense for the readers of layouts, manifests and archives. Each gives a sound result or an InputError."""

import io
import zipfile
from collections import Counter
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkproof.data.importers import source as sources
from inkproof.data.importers.layouts import recognise
from inkproof.data.importers.source import File, Source, open_source
from inkproof.errors import InputError

NAMES = "ana Ana 007 7 genuine forged forg F g test scans ana_forg é 名前 =1+1 NA x.png - _ (1) ß İ ²".split()  # noqa: SIM905
NOISE = [b"", *(bytes([each]) for each in b",;\t|\"'\r\n\0\\/. =\xff\xc3aF0")]
FILES = [f"{writer}/{number}.png" for writer in ("ana", "ben") for number in range(3)]
LISTING = "path,writer,label,person\n" + "".join(
    f"{path},{path[:3]},{'forged' if '2' in path else 'genuine'},\n" for path in FILES
)
repeatable = settings(max_examples=500, derandomize=True, deadline=None, database=None)


@st.composite
def damaged(draw, data):
    for _ in range(draw(st.integers(1, 3))):
        at, cut = draw(st.integers(0, len(data))), draw(st.sampled_from([0, 1, 8]))
        data = data[:at] + draw(st.sampled_from([*NOISE, data[at - 20 : at]])) + data[at + cut :]
    return data


@st.composite
def trees(draw):
    levels = draw(
        st.lists(
            st.lists(
                st.sampled_from([*NAMES, "%s", "{0}", "[a", "a b", "real fake", "full_org"]), min_size=1, max_size=3
            ),
            min_size=1,
            max_size=4,
        )
    )
    parts = st.tuples(*map(st.sampled_from, levels), st.sampled_from(["0.png", "1.png"]))
    return draw(st.dictionaries(parts.map("/".join), st.just(b""), min_size=1, max_size=9))


def in_memory(files):
    return Source(Path("upload"), {name: File(len(data), partial(io.BytesIO, data)) for name, data in files.items()})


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


def test_no_tree_of_folders_makes_a_forgery_genuine():
    outcomes, expressions = Counter(), damaged(rb"(?P<writer>\w+)/.*").map(lambda data: data.decode(errors="replace"))

    @repeatable
    @given(trees(), st.none() | st.sampled_from(["{writer}/*", "{writer}/{label}/*"]) | expressions)
    def check(files, pattern):
        for entry in entries_of(in_memory(files), outcomes, pattern=pattern):
            assert pattern or entry.label == "forged" or not {"forged", "forg", "ana_forg"} & {*entry.path.split("/")}

    check()
    assert min(outcomes["read"], outcomes["refused"]) > 20


def test_a_damaged_manifest_never_makes_a_forgery_genuine():
    outcomes = Counter()

    @repeatable
    @given(damaged(LISTING.encode()))
    def check(listing):
        for entry in entries_of(in_memory(dict.fromkeys(FILES, b"") | {"list.csv": listing}), outcomes):
            assert entry.label == "forged" or "2" not in entry.path or listing.count(b"forged") < 2

    check()
    assert min(outcomes["read"], outcomes["refused"]) > 20


def archive(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as packed:
        for name, content in files.items():
            packed.writestr(zipfile.ZipInfo(name), content, method)
    return data.getvalue()


def test_a_damaged_archive_never_gives_other_bytes(tmp_path):
    outcomes = Counter()

    @repeatable
    @given(damaged(archive(dict.fromkeys(FILES, b"pixels" * 20))))
    def check(data):
        (tmp_path / "scans.zip").write_bytes(data)
        try:
            with open_source(tmp_path / "scans.zip") as source:
                assert {source.read(entry.path) for entry in entries_of(source, outcomes)} <= {b"pixels" * 20}
        except InputError as error:
            assert "scans.zip" in str(error)
            outcomes["damaged"] += 1

    check()
    assert min(outcomes["read"], outcomes["damaged"]) > 10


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
