"""Only pen strokes are compared, and signatures are found on whole cheques, letters and sheets."""

import json
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from benchmarks.captures import clean, saved, scaled
from benchmarks.documents import overlap
from benchmarks.surroundings import FIELDS, PAGES, PLAIN, Form, specimen_sheet
from inkproof import Enrolment, InputError, Scan, Verifier
from inkproof.data.manifest import read_manifest
from inkproof.imaging.decode import decode
from inkproof.imaging.scan import Box
from tests.helpers import correlation, write_files

FORMS = FIELDS | PAGES
RAW = Path("data/raw/own")


def genuine(scans, writer):
    return [clean(path.read_bytes()) for path in sorted(scans.glob(f"writer-{writer:05}/genuine/*"))]


def signed_twice(first, second):
    letter = PAGES["letter"]
    return Form(letter.signed(first), letter.field._replace(left=950)).signed(second)


@pytest.mark.parametrize("name", FORMS)
def test_the_surroundings_barely_change_what_the_model_sees(signatures, name):
    assert np.median([correlation(FORMS[name].signed(each), PLAIN.signed(each)) for each in signatures[:5]]) > 0.93


@pytest.mark.parametrize("name", FORMS)
def test_strangers_who_share_their_surroundings_are_not_genuine(verifier, signatures, name):
    pages = [saved(FORMS[name].signed(each)) for each in signatures[:5]]
    with verifier.caching() as caching:
        assert not any(caching.verify(query, reference) for query, reference in permutations(pages, 2))


@pytest.mark.parametrize("name", FORMS)
def test_an_unsigned_form_is_never_scored(verifier, signatures, name):
    signed, blank = FORMS[name].signed(signatures[0]), FORMS[name].blank
    for query, reference, culprit in ((blank, signed, "query"), (signed, blank, "reference")):
        with pytest.raises(InputError, match=culprit) as refusal:
            verifier.verify(query, reference)
        assert refusal.value.code == "unsigned"
    assert Verifier.locate(blank) == []


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize("zoom", [0.6, 2])
def test_the_resolution_does_not_move_what_is_found(signatures, name, zoom):
    page = PAGES[name].signed(signatures[0])
    [usual], [other] = Verifier.locate(page), Verifier.locate(scaled(page, zoom))
    assert overlap(Box(*usual.box), PAGES[name].field) > 0.5
    assert overlap(Box(*usual.box), Box(*np.divide(other.box, zoom))) > 0.9


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_cheque_is_judged_as_an_upright_one(verifier, scans, degrees):
    *references, query = genuine(scans, 0)
    cheque = PAGES["cheque"].signed(query)
    upright, turned = (verifier.verify(each, references) for each in (cheque, cheque.rotate(degrees, expand=True)))
    assert turned.score == pytest.approx(upright.score, abs=0.05) and f"by {360 - degrees} degrees" in turned.reason


def test_the_verdict_says_where_it_looked_and_a_box_narrows_the_search(verifier, scans):
    (*references, own), stranger = genuine(scans, 0), genuine(scans, 1)[0]
    page, field = signed_twice(stranger, own), PAGES["letter"].field
    verdict = verifier.verify(page, references)
    assert overlap(Box(*verdict.box), field._replace(left=950)) > 0.5 and "most alike of 2" in verdict.reason
    for box in (field.padded(30, page.size[::-1]), (0.05, 0.65, 0.4, 0.15)):
        boxed = verifier.verify(Scan(page, box), references)
        assert overlap(Box(*boxed.box), field) > 0.5 and boxed.score < verdict.score


def test_several_candidates_share_the_false_accept_rate(verifier, scans):
    (*references, own), stranger = genuine(scans, 0), genuine(scans, 1)[0]
    two = replace(verifier, max_far=0.2).verify(signed_twice(stranger, own), references)
    halved, whole = (replace(verifier, max_far=rate).verify(own, references) for rate in (0.1, 0.2))
    assert two.thresholds["genuine"] >= halved.thresholds["genuine"] > whole.thresholds["genuine"]
    assert two.rates["far"] <= 0.2


def test_a_sheet_enrols_each_signature_and_keeps_nothing_else(verifier, scans):
    *references, query = genuine(scans, 0)
    enrolment = Enrolment.from_bytes(verifier.enrol(specimen_sheet(references)).to_bytes())
    for stored, reference in zip(enrolment.images, references, strict=True):
        assert decode(stored).size < 200_000 and max(correlation(stored, each) for each in references) > 0.9
        assert max(correlation(each, reference) for each in enrolment.images) > 0.9
    assert verifier.verify(query, enrolment).references == 3
    assert not verifier.verify(specimen_sheet(genuine(scans, 1)), enrolment)


def test_the_locate_command(signatures, inkproof, tmp_path):
    cheque = PAGES["cheque"]
    cheque.blank.save(file := tmp_path / "book.tif", save_all=True, append_images=[cheque.signed(signatures[0])])
    [found] = json.loads(inkproof("locate", file, "--page", 2, "--json"))
    assert found == vars(*Verifier.locate(Scan(file, page=2))) and 0.5 < found["confidence"] <= 1
    assert inkproof("locate", file, "--page", 2).startswith(",".join(map(str, found["box"])))
    assert "no signature" in inkproof("locate", file, "--page", 1)
    assert "book.tif: it has 2 pages" in inkproof("locate", file, status=2)


def test_a_repeated_box_is_refused(inkproof, model_folder, tmp_path):
    boxes = ["--box", "0,0,9,9", "--box", "9,9,9,9"]
    assert "--page once" in inkproof(
        "enrol", "--model", model_folder, "--out", tmp_path / "e", *boxes, "a.png", status=2
    )


def test_verify_prints_the_code_of_an_unsigned_cheque(model_folder, scans, inkproof, tmp_path):
    PAGES["cheque"].blank.save(file := tmp_path / "cheque.png")
    reference = scans / "writer-00000/genuine"
    printed = inkproof("verify", "--model", model_folder, "--reference", reference, file, "--json", status=2)
    assert json.JSONDecoder().raw_decode(printed)[0]["code"] == "unsigned" and "score" not in printed


def test_import_cuts_out_a_manifests_boxes_and_pages(workspace, signatures, inkproof, tmp_path):
    pages = [signed_twice(*signatures[:2]), PAGES["letter"].signed(signatures[2])]
    listing = 'path,writer,box,page\na.pdf,ana,"160,1570,510,220",1\na.pdf,ben,920 1570 510 220,1\na.pdf,cy,,2\n'
    files = {"a.pdf": saved(pages[0], "PDF", save_all=True, append_images=pages[1:], resolution=300)}
    inkproof("import", "own", write_files(tmp_path / "in", files | {"list.csv": listing.encode()}))
    stored = read_manifest(RAW).set_index("writer").path
    for writer, signature in zip(("ana", "ben", "cy"), signatures, strict=False):
        assert correlation((RAW / stored[writer]).read_bytes(), signature) > 0.9

    (tmp_path / "in/list.csv").write_text(listing.replace("920 ", "1920 "))
    assert "a.pdf: the box 1920,1570" in inkproof("import", "own", tmp_path / "in", "--replace", status=2)


def test_import_takes_each_signature_of_a_sheet_and_keeps_a_cheque_whole(workspace, scans, inkproof, tmp_path):
    files = {"ana/sheet.png": saved(specimen_sheet(genuine(scans, 0)))}
    files["ben/cheque.png"] = saved(PAGES["cheque"].signed(genuine(scans, 1)[0]))
    inkproof("import", "own", write_files(tmp_path / "in", files))
    assert read_manifest(RAW).writer.value_counts().to_dict() == {"ana": 4, "ben": 1}
    assert (RAW / "ben/cheque.png").read_bytes() == files["ben/cheque.png"]


def test_training_never_guesses_which_of_two_signatures_is_meant(signatures):
    with pytest.raises(InputError, match=r"2 signatures.*box"):
        correlation(signed_twice(*signatures[:2]), signatures[0])
