"""The review page, in a real browser."""

import csv
import shutil

import pytest

from inkproof.data.manifest import read_manifest
from tests.helpers import shell

NAME = '=</script><b>"Zoë", O\'Neil'


@pytest.fixture
def scores(workspace, scans, inkproof, model_folder):
    """Three rows to review and one that is decided, of a writer with an awkward name."""
    shutil.copytree(scans / "writer-00000", workspace / "scans")
    with (workspace / "day.csv").open("w", newline="") as file:
        queries = ["genuine/01.jpg", "genuine/02.jpg", "forged/00.jpg", "forged/01.jpg"]
        rows = [["scans/genuine/00.jpg", f"scans/{query}", NAME] for query in queries]
        csv.writer(file).writerows([["reference", "query", "writer"], *rows])
    inkproof("score", "--model", model_folder, "day.csv", "--out", "scores.csv")
    rows = list(csv.DictReader((path := workspace / "scores.csv").read_text().splitlines()))
    with path.open("w", newline="") as file:
        (table := csv.DictWriter(file, rows[0])).writeheader()
        table.writerows(row | {"decision": "forged" if at == 3 else "review"} for at, row in enumerate(rows))
    return path


def test_a_reviewer_works_by_keyboard_and_the_manifest_is_imported_as_it_is(scores, workspace, inkproof, open_offline):
    inkproof("review", scores, "--out", "review.html")
    path = workspace / "review.html"
    assert path.stat().st_mode & 0o077 == 0 and "review.html" not in shell(workspace, "git", "status")

    page = open_offline(path)
    assert page.inner_text("#writer") == f"Case 1, writer {NAME}" and page.inner_text("#count") == "0 of 3 decided"
    for key in "gfuc":
        page.keyboard.press(key)
    page.reload()
    assert page.inner_text("#writer").startswith("Case 3,") and page.inner_text("#count") == "2 of 3 decided"
    page.keyboard.press("f")
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as(workspace / "downloads/reviewed.csv")

    inkproof("import", "bank", "downloads/reviewed.csv")
    manifest = read_manifest(workspace / "data/raw/bank")
    assert sorted(manifest.label) == ["forged", "genuine"] and set(manifest.writer) == {NAME}


def test_a_table_that_was_not_scored_or_has_lost_a_scan_is_explained(scores, workspace, inkproof):
    assert "day.csv" in inkproof("review", "day.csv", "--out", "review.html", status=2)
    (workspace / "scans/genuine/02.jpg").unlink()
    assert "line 3" in inkproof("review", scores, "--out", "review.html", status=2)
    assert not (workspace / "review.html").exists()
