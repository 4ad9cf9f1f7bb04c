"""`inkproof score`."""

import csv
import shutil
import tracemalloc
from unittest import mock

import pytest
from PIL import Image

from inkproof.verifier import batch
from inkproof.verifier.batch import score_csv

CLEAN = "case,reference,query\n007,a/genuine/00.jpg,a/genuine/01.jpg\nZoë,a/genuine,a/forged/00.jpg\n"


@pytest.fixture
def folder(scans, tmp_path):
    shutil.copytree(scans / "writer-00000", tmp_path / "a")
    return tmp_path


@pytest.fixture
def score(folder, model_folder, inkproof):
    def run(text, status=0):
        (folder / "pairs.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        output = inkproof(
            "score", "--model", model_folder, folder / "pairs.csv", "--out", folder / "out.csv", status=status
        )
        return output if status else list(csv.reader((folder / "out.csv").read_text("utf-8-sig").splitlines()))

    return run


def test_rows_get_the_verifiers_verdicts(score, folder, verifier):
    verifier.enrol(folder / "a/genuine").save(folder / "signer")
    header, *rows = score(CLEAN + "-5,signer,a/forged/01.jpg\n")
    assert ",".join(header) == "case,reference,query,score,decision,reason,model,error,code,found_box,matched"
    assert [row[0] for row in rows] == ["007", "Zoë", "-5"]
    for _, reference, query, number, *rest, code, box, _ in rows:
        verdict = verifier.verify(folder / query, folder / reference)
        assert [float(number), *rest] == [verdict.score, verdict.decision, verdict.reason, verdict.model, ""]
        assert (code, box) == (verdict.code, ",".join(map(str, verdict.box)))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").replace("/", "\\"),
        "Cheques, March\n\n" + CLEAN.replace("reference,query", " Reference , QUERY").replace("\nZ", "\n,,\n\nZ"),
        "sep=;\n" + CLEAN.replace(",", ";").rstrip(),
    ],
)
def test_a_file_as_a_spreadsheet_saves_it(score, text):
    assert [row[3:] for row in score(text)] == [row[3:] for row in score(CLEAN)]


def test_a_bad_row_fails_alone(score, folder):
    (folder / "empty.png").touch()
    Image.new("L", (300, 100), 255).save(folder / "blank.png")
    rows = {
        "nowhere.png,a/forged/00.jpg,,": ("unreadable", "nowhere.png: No such file"),
        "a/genuine,empty.png,,": ("unreadable", "empty.png: the file is empty"),
        "a/genuine,blank.png,,": ("unsigned", "blank.png: the image is blank"),
        "a/genuine,,,": ("invalid", "the query is empty"),
        ",a/forged/00.jpg,,": ("invalid", "the reference is empty"),
        "a/genuine,a,,": ("unreadable", "Is a directory"),
        "a/genuine,a/forged/00.jpg,0,0,520,200,1": ("invalid", "more cells"),
        'a/genuine,a/forged/00.jpg,"0,0,900,200",': ("wrong_place", "not inside"),
        "a/genuine,a/forged/00.jpg,,two": ("wrong_place", "not a whole number"),
    }
    header, *table = score(
        "\n".join(["reference,query,box,page", *rows, 'a/genuine,a/forged/00.jpg,"0,0,520,200",1.0'])
    )
    *bad, good = (dict(zip(header, row, strict=True)) for row in table)
    for row, (code, cause) in zip(bad, rows.values(), strict=True):
        assert row["code"] == code and cause in row["error"] and row["score"] == row["decision"] == ""
    assert good["score"] and good["decision"] and not good["error"]


def test_users_text_stays_text_and_their_columns_stay_theirs(score):
    header, row, _ = score(
        "=A1,Decision,reference,query\n@SUM(1),+cmd,a/genuine,=HYPERLINK(1)\n,,a/genuine,a/forged/00.jpg"
    )
    assert header[:2] == ["'=A1", "input_Decision"] and row[:2] == ["'@SUM(1)", "'+cmd"]
    assert not any(cell.startswith(("=", "@", "+", "-")) for cell in row)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a/genuine,a/forged/00.jpg\n", "columns `reference` and `query`"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("case", "query"), "two columns"),
        (CLEAN.replace("007", '"007'), "line 2: unexpected end of data; is a quote left open?"),
        (CLEAN.replace("007", '"007').replace("Zoë", '"Zoë"'), "is a quote left open?"),
        (CLEAN + "query,reference\na,b\n", "the columns change"),
    ],
)
def test_a_file_that_cannot_be_read_leaves_the_old_output(score, folder, text, cause):
    (folder / "out.csv").write_text(earlier := "query,score,decision,reason,model,error\n")
    assert "pairs.csv" in (message := score(text, status=2)) and cause in message
    assert (folder / "out.csv").read_text() == earlier


def test_the_input_is_not_overwritten(folder, model_folder, inkproof):
    (pairs := folder / "pairs.csv").write_text(CLEAN)
    inkproof("score", "--model", model_folder, pairs, "--out", pairs, status=2)
    assert pairs.read_text() == CLEAN


def test_each_image_is_encoded_once_and_memory_does_not_grow_with_the_rows(verifier, folder, monkeypatch):
    for cache in ("RECENT_SIGNERS", "RECENT_QUERIES"):
        monkeypatch.setattr(batch, cache, 1)  # as in a file with far more images than these
    shutil.copy(folder / "a/genuine/00.jpg", folder / "again.jpg")
    rows = "a/genuine/00.jpg,a/forged/00.jpg\na/forged/00.jpg,again.jpg\na/genuine/01.jpg,a/genuine/00.jpg\n"
    peaks = []
    for repeats, workers in ((5, 1), (80, 1), (5, 4)):  # with several, the peak depends on which run at once
        monkeypatch.setattr("inkproof.cores.WORKERS", workers)
        (folder / "pairs.csv").write_text("reference,query,note\n" + rows.replace("\n", f",{'x' * 2000}\n") * repeats)
        with mock.patch.object(network := verifier.model.network, "encode", wraps=network.encode) as encode:
            tracemalloc.start()
            counts = score_csv(verifier, folder / "pairs.csv", folder / "out.csv")
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        assert encode.call_count == 3 and counts.total() == 3 * repeats and not counts["error"]
    assert peaks[1] < peaks[0] + 200_000
