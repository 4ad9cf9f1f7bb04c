import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from inkproof.config import Synthetic
from inkproof.data.manifest import read_manifest, read_origin
from inkproof.data.synthetic.writers import generate
from inkproof.data.tables import read_table
from inkproof.files import read_json
from inkproof.settings import load_params
from tests.helpers import encoded, set_params, shell, snapshot, write_files

RAW = Path("data/raw/own")


def test_a_zip_is_versioned_by_dvc_and_hidden_from_git(workspace, scans, inkproof, tmp_path):
    archive = shutil.make_archive(tmp_path / "scans", "zip", scans)
    (workspace / ".gitignore").unlink()
    output = inkproof("import", "own", archive)

    assert "WRITER/LABEL/*" in output and "12 writers, 48 genuine (4 to 4 a writer), 24 forged" in output
    assert snapshot(scans).items() <= snapshot(RAW).items()
    assert list(load_params(Path("params.yaml"))) == ["own"]
    assert "# or keep" in Path("params.yaml").read_text()
    assert "train@own-msn" in shell(workspace, "dvc", "stage", "list")
    shell(workspace, "git", "add", "--all")
    assert shell(workspace, "git", "ls-files", "data", ".inkproof").split() == ["data/raw/own.dvc"]


def test_synthetic_data_stays_marked_under_another_name(workspace, inkproof, tmp_path):
    generate(tmp_path / "made", Synthetic(writers=2, genuine=2, forged=1))
    assert "Layout: manifest" in inkproof("import", "own", tmp_path / "made/manifest.csv")
    assert read_origin(RAW).layout == "synthetic"


@pytest.mark.parametrize("source", ["my [scans]", "scans.zip", "list.csv"])
def test_a_source_inside_the_workspace_is_hidden_from_git(workspace, inkproof, source):
    if source == "scans.zip":
        shutil.make_archive("scans", "zip", write_files(workspace.parent / "scans", ["a/1.png", "b/1.png"]))
    else:
        write_files(Path("my [scans]"), ["a/1.png", "b/1.png"])
    if source == "list.csv":
        write_files(
            workspace, {"top.png": b"", source: b"path,writer\nmy [scans]/a/1.png,a\nmy [scans]/b/1.png,b\ntop.png,b"}
        )
    inkproof("import", "own", source)
    shell(workspace, "git", "add", "--all")
    tracked = shell(workspace, "git", "ls-files").splitlines()
    assert "params.yaml" in tracked and not [name for name in tracked if name.endswith((".png", ".zip", ".csv"))]


def test_append_and_replace(workspace, inkproof, tmp_path):
    first = write_files(tmp_path / "first", {"a/1.png": b"a1", "b/1.png": b"b1"})
    second = write_files(tmp_path / "second", {"a/1.png": b"other", "b/1.png": b"b1", "=c/1.png": b"c1"})
    sources = snapshot(first), snapshot(second)
    assert "leave out --append" in inkproof("import", "own", first, "--append", status=2)
    inkproof("import", "own", first)
    assert "--append" in inkproof("import", "own", second, status=2)

    for _ in range(2):
        inkproof("import", "own", second, "--append")
        manifest = read_manifest(RAW)
        found = {(row.writer, (RAW / row.path).read_bytes(), row.arrival) for row in manifest.itertuples()}
        assert len(manifest) == 4 and found == {("a", b"a1", 0), ("a", b"other", 1), ("b", b"b1", 0), ("=c", b"c1", 1)}
    assert ",'=c," in (RAW / "manifest.csv").read_text()

    inkproof("import", "own", first, "--replace")
    assert list(read_manifest(RAW).path) == ["a/1.png", "b/1.png"] and not (RAW / "=c").exists()
    assert (snapshot(first), snapshot(second)) == sources


def test_a_failed_import_changes_nothing(workspace, inkproof, tmp_path):
    inkproof("import", "own", write_files(tmp_path / "first", ["a/1.png", "b/1.png"]))
    before = snapshot(Path("data"))
    second = write_files(tmp_path / "second", ["c/1.png", "d/1.png"])

    (second / "d/2.png").symlink_to("nowhere")
    assert "d/2.png cannot be read" in inkproof("import", "own", second, "--replace", status=2)
    (second / "d/2.png").unlink()
    assert "overlaps" in inkproof("import", "own", RAW / "a", "--replace", "--pattern", "{writer}.png", status=2)
    cedar = write_files(tmp_path / "cedar", ["original_1_1.png"])
    assert "cannot be appended" in inkproof("import", "own", cedar, "--append", status=2)
    Path(".dvc/config").write_text("[broken")
    assert "dvc add" in inkproof("import", "own", second, "--replace", status=2)
    assert snapshot(Path("data")) == before


def test_an_import_killed_between_its_renames_is_undone(workspace, inkproof, tmp_path):
    inkproof("import", "own", write_files(tmp_path / "first", ["a/1.png", "b/1.png"]))
    Path(".inkproof/import/own").mkdir()
    RAW.rename(".inkproof/import/own/previous")
    inkproof("import", "own", write_files(tmp_path / "second", ["c/1.png"]), "--append")
    assert list(read_manifest(RAW).writer) == ["a", "b", "c"]


def test_scans_put_in_data_raw_by_hand_are_never_replaced(workspace, inkproof, tmp_path):
    write_files(RAW, ["a/1.png"])
    source = write_files(tmp_path / "source", ["b/1.png", "c/1.png"])
    assert "move it elsewhere" in inkproof("import", "own", source, "--replace", status=2)
    assert list(snapshot(RAW)) == ["a/1.png"]


@pytest.mark.parametrize("name", ["../up", "a b", "A", "a;b", "2024"])
def test_unsafe_names_are_refused(workspace, scans, inkproof, name):
    assert "cannot name a dataset" in inkproof("import", name, scans, status=2)


def test_the_audit_accounts_for_every_file(workspace, scans, inkproof, tmp_path):
    source = shutil.copytree(scans, tmp_path / "source")
    original = snapshot(source)
    extra = {
        "writer-00000/genuine/copy.jpg": original["writer-00000/genuine/00.jpg"],
        "writer-00000/genuine/resaved.png": encoded(Image.open(source / "writer-00000/genuine/00.jpg")),
        "writer-00001/forged/twice.jpg": original["writer-00001/genuine/00.jpg"],
        "writer-00002/genuine/stranger.jpg": original["writer-00003/genuine/00.jpg"],
        "writer-00004/genuine/blank.png": encoded(np.full((50, 90), 250, np.uint8)),
        "writer-00004/genuine/broken.png": b"not a picture",
        "writer-00004/Thumbs.db": b"",
    }
    assert "1 .db" in inkproof("import", "own", write_files(source, extra))

    refusal = inkproof("preprocess", "own", "standard", status=2)
    assert "7.7% of data/raw/own is unusable" in refusal and "blank.png (the image is blank)" in refusal
    assert not Path("data/processed/own/standard/images.npy").exists()

    set_params(workspace, {"audit.max_unusable": 0.1})
    inkproof("preprocess", "own", "standard")
    counts = {
        "images": 78,
        "kept": 70,
        "duplicate": 2,
        "conflict": 4,
        "unreadable": 2,
        "unskilled": 0,
        "identical_files": 3,
    }
    assert read_json(Path("reports/own/audit-standard.json")) == counts | {"unusable_share": 6 / 78, "stray_files": 1}
    inkproof("pairs", "own")
    dropped = set(original) - set(read_table(Path("data/pairs/own/images.csv")).path)
    assert dropped == {"writer-00001/genuine/00.jpg", "writer-00003/genuine/00.jpg"}

    set_params(workspace, {"audit.duplicates": "keep"})
    assert "76 kept" in inkproof("preprocess", "own", "standard")
    assert np.load("data/processed/own/standard/images.npy").any(axis=(1, 2)).sum() == 76


def test_raw_data_changed_by_hand_is_noticed(workspace, scans, inkproof):
    inkproof("import", "own", scans)
    write_files(RAW, ["writer-00000/genuine/00.jpg"])
    assert "00.jpg changed after it was imported" in inkproof("preprocess", "own", "standard", status=2)
    write_files(RAW, ["new/1.png"])
    assert "does not list new/1.png" in inkproof("preprocess", "own", "standard", status=2)
