"""Input that could be misread without a word: labels, names, columns and keys."""

import base64
import csv
import io
from pathlib import Path

import openpyxl
import pytest

from inkproof import Scan
from inkproof.config import Audit
from inkproof.data import audit
from inkproof.data.importers.ingest import ingest
from inkproof.data.importers.layouts import recognise
from inkproof.data.importers.source import open_source
from inkproof.errors import InputError
from inkproof.serving.rows import answers
from inkproof.verifier.batch import score_csv
from tests.helpers import write_files

G, F = "genuine", "forged"
IMAGES = {name: name.encode() for name in ("ana/1.png", "ana/2.png", "bob/1.png", "bob/2.png")}
ROWS = [[path, path[:3], F if "2" in path else G] for path in IMAGES]


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def text(header, rows=ROWS, encoding="utf-8"):
    csv.writer(file := io.StringIO()).writerows([header.split(","), *rows])
    return file.getvalue().encode(encoding)


def entries(folder, files, **options):
    with open_source(write_files(folder, files)) as source:
        return recognise(source, "own", **options).entries


def imported(folder, name, files, earlier=None):
    (out := folder / f"{name}-out").mkdir()
    with open_source(write_files(folder / name, files)) as source:
        return ingest(source, recognise(source, "own", append=bool(earlier)), out, earlier, bool(earlier)), out


@pytest.mark.parametrize(
    "table",
    [
        {"manifest.xlsx": workbook([["Scans"], [], ["Path", "Writer", "Label"], *ROWS])},
        {"m.txt": text("path,writer,label")},
    ],
    ids=["xlsx", "txt"],
)
def test_a_spreadsheet_or_text_manifest_gives_its_labels(tmp_path, table):
    assert [[each.path, each.writer, each.label] for each in entries(tmp_path, IMAGES | table)] == ROWS


def test_a_spreadsheets_account_number_keeps_its_digits_or_is_refused(tmp_path):
    def read(number):
        return entries(tmp_path, IMAGES | {"m.xlsx": workbook([["path", "writer"], ["ana/1.png", number]])})

    assert read(911010000000001)[0].writer == "911010000000001"
    with pytest.raises(InputError, match="rounded number"):
        read(9110100000000001)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("manifest.txt", text("path,writer,label", encoding="utf-16"), "manifest.txt may hold labels"),
        ("m.xlsx", workbook([["bestand", "soort"], ["ana/2.png", "vals"]]), "m.xlsx may hold labels"),
        ("m.xlsx", workbook(*[[["path", "writer"], ["ana/1.png", "ana"]]] * 2), "could each be meant"),
        ("m.xlsx", b"cut short", "m.xlsx cannot be read"),
        ("labels.json", b'{"ana/2": "fake"}', "labels.json may hold labels"),
        ("labels.parquet", b"PAR1", "labels.parquet may hold labels"),
        ("m.csv", text("path,writer,status", [[*row[:2], "ok"] for row in ROWS]), "'status' may hold labels"),
        ("m.csv", text("path,writer,soort", [[*row[:2], row[2][::-1]] for row in ROWS]), "'soort' may hold labels"),
        ("m.csv", text("path,writer,lable"), "'lable' would not be read: call it `label`"),
        ("m.csv", text("path,writer,label,bbox", [[*row, "1 2 3 4"] for row in ROWS]), "'bbox' would not be read"),
        ("m.csv", text("path,writer,label,forgery_kind", [[*ROWS[1], "willekeurig"]]), "'willekeurig' is unclear"),
        ("m.csv", text("path,writer,label,forgery_kind", [[*ROWS[0], "skilled"]]), "labelled genuine, but"),
        *(
            ("m.csv", text("path,writer", [["ana/1.png", name]]), "would merge people")
            for name in ("9.1101E+14", "9,11E+14", "#N/A", "#REF!", "#DIV/0!", "#####", "nan")
        ),
        ("m.csv", text("path,writer", [["ana/1.png", "17"], ["ana/2.png", "17.0"]]), "may be one"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_what_could_be_misread_is_refused_by_name(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        entries(tmp_path, IMAGES | {name: content})


def test_a_users_own_columns_and_notes_are_no_obstacle(tmp_path):
    rows = [[*row[:2], f"case {at}", row[1].upper()] for at, row in enumerate(ROWS)]
    assert len(entries(tmp_path / "a", IMAGES | {"m.csv": text("path,writer,case_id,branch", rows)})) == 4
    assert len(entries(tmp_path / "b", IMAGES | {"Readme.txt": b"Scanned in March."})) == 4


def test_spaces_that_nobody_sees_do_not_split_a_writer(tmp_path):
    names = ["Ana Lee", "Ana  Lee", "Ana\xa0Lee", "\u200bAna Lee"]
    table = {"m.csv": text("path,writer", list(zip(IMAGES, names, strict=True)))}
    assert {each.writer for each in entries(tmp_path, IMAGES | table)} == {"Ana Lee"}


def test_a_wildcard_beside_the_writer_is_ambiguous(tmp_path):
    with pytest.raises(InputError, match="the writer may be"):
        entries(tmp_path, ["real/NFI-00101001.png"], pattern="{label}/NFI-*{writer}.png")


def test_an_appended_label_corrects_the_old_one_unless_it_was_only_assumed(tmp_path):
    _, first = imported(tmp_path, "first", IMAGES)
    manifest, second = imported(tmp_path, "second", IMAGES | {"m.csv": text("path,writer,label")}, first)
    assert sorted(manifest[["path", "writer", "label"]].to_numpy().tolist()) == ROWS and set(manifest.arrival) == {0}
    assert (second / "ana/2.png").read_bytes() == b"ana/2.png"
    with pytest.raises(InputError, match=r"2\.png was imported as forged"):
        imported(tmp_path, "third", IMAGES, second)


@pytest.mark.parametrize(
    "files",
    [
        IMAGES | {"m.csv": text("path,writer,label,forgery_kind", [[*ROWS[0], ""], [*ROWS[1], "Random"]])},
        IMAGES | {"m.csv": text("path,writer,label", [ROWS[0], [*ROWS[1][:2], "simple forgery"]])},
        ["ana/genuine/1.png", "bob/Random Forgeries/1.png"],
    ],
)
def test_a_forgery_that_is_not_skilled_is_not_counted(tmp_path, files):
    manifest, _ = imported(tmp_path, "source", files)
    table = audit.judge(manifest, manifest.assign(cause="", pixels=manifest.sha256), Audit(), "manifest")
    assert table.status.tolist() == ["kept", "unskilled"]


@pytest.mark.parametrize(
    ("genuine", "forged", "writer"),
    [
        ("real/00101001.png", "forge/02101001.png", "1"),
        ("genuine/NFI-00301003.png", "forged/NFI-00105003.png", "3"),
        ("Offline Genuine/001_01.png", "Offline Forgeries/0102001_01.png", "1"),
        ("001/c-001-01.jpg", "001/cf-001-01.jpg", "1"),
        ("0002/0002v01.bmp", "0002/0003_0002f01.bmp", "2"),
        ("Genuine/original_w1_2_1.jpg", "Forged/forgery_w1_2_1.jpg", "1-2"),
    ],
)
def test_common_namings_need_no_pattern(tmp_path, genuine, forged, writer):
    found = {each.path: (each.writer, each.label) for each in entries(tmp_path, [genuine, forged])}
    assert found == {genuine: (writer, G), forged: (writer, F)}


def test_dates_are_not_taken_for_signers_and_owners(tmp_path):
    assert {each.writer for each in entries(tmp_path, ["a/real/20240101.png", "b/forged/20240102.png"])} == {"a", "b"}


@pytest.fixture
def files(scans):
    return [str(path) for path in sorted(scans.glob("writer-00000/genuine/*"))]


def test_pairs_may_be_a_spreadsheet_with_several_references_and_a_box_in_four_columns(verifier, files, tmp_path):
    header = ["id", "Reference", "Reference 2", "query", "left", "top", "width", "height"]
    (tmp_path / "pairs.xlsx").write_bytes(workbook([header, [7, *files[:3], 0, 0, 0.75, 1]]))
    score_csv(verifier, tmp_path / "pairs.xlsx", tmp_path / "out.csv")
    [row] = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (row["id"], float(row["score"])) == ("7", verifier.verify(Scan(files[2], (0, 0, 0.75, 1)), files[:2]).score)


def test_a_requests_keys_are_read_refused_or_handed_back(verifier, files):
    reference, query = (base64.b64encode(Path(path).read_bytes()).decode() for path in files[:2])
    extras = [{"box": [0, 0, 0.75, 1]}, {"Box": [0, 0, 0.75, 1], "case": 7}, {"bbox": [0, 0, 9, 9]}, {"max_far": 0.1}]
    usual, capital, *refused = answers(
        verifier, [{"reference": reference, "query": query} | each for each in extras], {}
    )
    assert (capital["score"], capital["case"]) == (usual["score"], 7) and usual["box"][2] < 400
    assert all("would not be read" in each["error"] and each["score"] is None for each in refused)


def test_an_impossible_path_fails_its_row_alone_and_a_file_of_errors_fails(inkproof, model_folder, files, tmp_path):
    def score(rows, status):
        (tmp_path / "pairs.csv").write_bytes(text("reference,query", rows))
        return inkproof(
            "score", "--model", model_folder, tmp_path / "pairs.csv", "--out", tmp_path / "out.csv", status=status
        )

    impossible = [["x" * 300, files[0]], [files[0], "x" * 300], ["a\0b", files[0]]]
    assert "3 error, 1 " in score([*impossible, files[:2]], 0)
    assert "no row" in score(impossible, 2) and (tmp_path / "out.csv").exists()


def test_explain_takes_an_iterator(verifier, files):
    assert verifier.explain(files[0], iter(files[1:3])) == verifier.explain(files[0], files[1:3])
