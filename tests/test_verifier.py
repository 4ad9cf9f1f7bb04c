"""Verdicts from Python and from the command line."""

import json
import shutil
import stat
import sys
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

from benchmarks.captures import cheque_print, clean, drawn_on, saved, scaled
from inkproof import Enrolment, InputError, Scan, Verifier
from inkproof.imaging import ink
from inkproof.verifier.occlusion import GRID, occlusion_maps
from tests.helpers import altered_model, shell


@pytest.fixture(scope="module")
def writers(studio):
    return sorted((studio / "data/raw/demo").glob("writer-*"))


@pytest.fixture(scope="module")
def cases(verifier, writers):
    """A query and its references for each decision."""
    found = {}
    for writer, stranger in pairwise(writers[:25]):
        *references, own = genuine(writer)
        for query in (own, writer / "forged/00.jpg", genuine(stranger)[0]):
            found.setdefault(verifier.verify(query, references).decision, (query, references))
    return found


def genuine(writer):
    return sorted(writer.glob("genuine/*"))


def flags(references):
    return [word for path in references for word in ("--reference", path)]


def test_one_reference_gives_the_reported_scores(verifier, studio):
    raw = studio / "data/raw/demo"
    rows = pd.read_csv(studio / "reports/demo/blur/scores.csv").iloc[::80]
    verdicts = [verifier.verify(raw / row.query, raw / row.reference) for row in rows.itertuples()]
    as_they_lie = np.array(["it was" not in verdict.reason for verdict in verdicts])  # neither turned nor redrawn
    assert as_they_lie.mean() > 0.8
    np.testing.assert_allclose(
        np.array([each.score for each in verdicts])[as_they_lie], rows.score[as_they_lie], atol=1e-5
    )


def test_every_kind_of_input_gives_the_same_verdict(verifier, writers):
    reference, query = genuine(writers[0])[:2]
    kinds = [
        str,
        lambda path: path.read_bytes(),
        Image.open,
        lambda path: np.asarray(Image.open(path)),
        lambda path: np.asarray(Image.open(path).convert("RGB")),
        lambda path: np.asarray(Image.open(path).convert("RGBA")),
    ]
    for kind in kinds:
        assert verifier.verify(kind(query), kind(reference)) == verifier.verify(query, [reference])
    floats = verifier.verify(np.asarray(Image.open(query))[..., None] / 255, reference)
    assert floats.score == pytest.approx(verifier.verify(query, reference).score, abs=0.01)
    with pytest.raises(InputError, match="query must be a path"):
        verifier.verify([query], reference)
    with pytest.raises(InputError, match="no reference"):
        verifier.verify(query, [])


@pytest.mark.parametrize(("decision", "status"), [("genuine", 0), ("review", 1), ("forged", 1)])
def test_the_command_agrees_and_exits_by_the_decision(verifier, model_folder, cases, inkproof, decision, status):
    query, references = cases[decision]
    command = ["verify", "--model", model_folder, *flags(references), query]
    printed, verdict = json.loads(inkproof(*command, "--json", status=status)), verifier.verify(query, references)
    assert printed == vars(verdict) and bool(verdict) == (status == 0)
    assert (verdict.score >= verdict.thresholds["genuine"]) == (decision == "genuine")
    assert (verdict.score < verdict.thresholds["forged"]) == (decision == "forged")
    assert inkproof(*command, status=status).startswith(f"{decision}: ")


def test_a_small_validation_set_is_declared_in_every_verdict(verifier, cases):
    for query, references in cases.values():
        verdict = verifier.verify(query, references)
        assert verdict.rates["far"] > 0.01 and "too small to vouch" in verdict.reason
        assert "too small" not in replace(verifier, max_far=0.1, max_frr=0.1).verify(query, references).reason


def test_other_rates_need_no_training(model_folder, cases, inkproof):
    query, references = cases["forged"]
    command = ["verify", "--model", model_folder, *flags(references), query, "--json"]
    strict, lax = (json.loads(inkproof(*command, *more, status=1)) for more in ([], ["--max-far", 0.2]))
    assert lax["thresholds"]["genuine"] < strict["thresholds"]["genuine"] and lax["rates"]["far"] == 0.2
    for rate in (1, 0, "nan"):
        assert "such as 0.01" in inkproof(*command, "--max-frr", rate, status=2)


def test_a_copy_of_a_reference_is_never_genuine(verifier, writers):
    references = genuine(writers[2])[:3]
    image, lax = clean(references[1].read_bytes()), replace(verifier, max_far=0.5)
    for copy in (references[1], saved(scaled(image, 0.6), "JPEG", quality=35), drawn_on(image, cheque_print)):
        verdict = lax.verify(copy, references)
        assert verdict.score >= verdict.thresholds["genuine"]
        assert verdict.decision == "review" and f"a copy of {references[1]}" in verdict.reason


def test_copies_among_the_references_count_once(verifier, writers):
    first, second, query = genuine(writers[0])[:3]
    padded = [first, second, first, scaled(Image.open(second), 1.5)]
    assert verifier.verify(query, padded) == verifier.verify(query, [first, second])


def test_a_stranger_among_the_references_is_flagged(verifier, model_folder, writers, inkproof, tmp_path):
    flagged = []
    for writer, stranger in zip(writers[:10], writers[10:], strict=False):
        *references, query = genuine(writer)[:5]
        assert not verifier.verify(query, references).disagreeing
        verdict = verifier.verify(query, [*references, odd := genuine(stranger)[0]])
        if str(odd) in verdict.disagreeing:
            assert verdict.decision == "review" and "disagree" in verdict.reason
            flagged.append([*references, odd])
    assert len(flagged) >= 5
    assert "disagree" in inkproof("enrol", "--model", model_folder, "--out", tmp_path / "signer", *flagged[0])


def test_an_enrolment_is_encoded_once_for_each_model(model_folder, writers, tmp_path):
    *references, query = genuine(writers[0])[:4]
    old, new = Verifier.load(model_folder), Verifier.load(altered_model(model_folder, tmp_path / "new", 0.01))
    new.model.network.emphasis.data[::2] += 0.1  # so that the old features would give other scores
    old.enrol(references).save(tmp_path / "signer")
    enrolment = Enrolment.load(tmp_path / "signer")
    for verifier, encodings in ((old, 2), (new, 5), (old, 2)):
        expected, seen = verifier.verify(query, references), []
        with pytest.MonkeyPatch.context() as patch:
            encode = verifier.model.network.encode
            patch.setattr(
                verifier.model.network, "encode", lambda ink, seen=seen, encode=encode: seen.append(1) or encode(ink)
            )
            assert verifier.verify(query, enrolment) == (verdict := verifier.verify(query, enrolment))
            assert (verdict.decision, verdict.score) == (expected.decision, expected.score)
        assert len(seen) == encodings
    assert stat.S_IMODE((tmp_path / "signer").stat().st_mode) == 0o600
    assert b"writer-" not in (tmp_path / "signer").read_bytes()


def test_enrol_overwrites_nothing_unasked(verifier, model_folder, writers, inkproof, tmp_path, monkeypatch):
    first, second, query = genuine(writers[0])[:3]
    enrol, out = ["enrol", "--model", model_folder, "--out"], tmp_path / "signer"
    inkproof(*enrol, out, first)
    assert "--replace" in inkproof(*enrol, out, second, status=2)
    assert "2 distinct" in inkproof(*enrol, out, out, second)
    assert verifier.verify(query, out) == verifier.verify(query, [first, second])
    assert "1 distinct" in inkproof(*enrol, out, second, "--replace")
    (tmp_path / "pairs.csv").write_text(f"reference,query\nsigner,{query}")
    assert "did not write it" in inkproof("score", *enrol[1:], out, tmp_path / "pairs.csv", status=2)
    monkeypatch.setattr("inkproof.verifier.enrolment.MAX_FILE_BYTES", out.stat().st_size + 100)
    assert "would be larger" in inkproof(*enrol, out, out, first, status=2) and len(Enrolment.load(out)) == 1
    scan = shutil.copy(first, tmp_path / "scan.jpg")
    assert "not an enrolment" in inkproof(*enrol, scan, scan, "--replace", status=2)


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:2000] + b"\1\2\3" + data[2003:]])
def test_a_damaged_enrolment_is_refused(verifier, writers, tmp_path, damage):
    (tmp_path / "signer").write_bytes(damage(verifier.enrol(genuine(writers[0])[0]).to_bytes()))
    with pytest.raises(InputError, match="signer: not a whole enrolment"):
        verifier.verify(genuine(writers[0])[1], tmp_path / "signer")


def test_a_folder_of_references_holds_no_forgery(verifier, writers, tmp_path):
    query = writers[0] / "forged/00.jpg"
    assert verifier.verify(query, writers[0] / "genuine") == verifier.verify(query, genuine(writers[0]))
    with pytest.raises(InputError, match="no images of its own"):
        verifier.verify(query, writers[0])
    shutil.copy(genuine(writers[0])[0], tmp_path / "Ana F. Lee.jpg")
    assert verifier.verify(query, tmp_path).references == 1
    shutil.copy(query, tmp_path / "forged_1.jpg")
    with pytest.raises(InputError, match="named like a forgery"):
        verifier.verify(query, tmp_path)


def test_box_and_page_cut_a_signature_from_a_form(verifier, model_folder, writers, inkproof, tmp_path):
    reference, query = genuine(writers[0])[:2]
    pages = [Image.new("L", (1500, 1000), 255) for _ in range(2)]
    pages[1].paste(drawn_on(clean(query.read_bytes()), cheque_print), (700, 600))
    pages[0].save(tmp_path / "form.pdf", save_all=True, append_images=pages[1:], resolution=300)
    command = ["verify", "--model", model_folder, "--reference", reference, tmp_path / "form.pdf", "--json"]
    expected = verifier.verify(Scan(tmp_path / "form.pdf", (690, 590, 700, 380), 2), reference)
    printed = inkproof(*command, "--page", 2, "--box", "690,590,700,380", status=0 if expected else 1)
    assert json.loads(printed)["score"] == expected.score
    assert expected.score == pytest.approx(verifier.verify(query, reference).score, abs=0.05)
    assert "form.pdf: it has 2 pages" in inkproof(*command, status=2)
    assert "not four numbers" in inkproof(*command, "--box", "1,2,3", status=2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"", "the file is empty"), (saved(Image.new("L", (99, 99), 240)), "the image is blank")],
    ids=range(3),
)
def test_unusable_input_is_named_and_never_scored(model_folder, writers, inkproof, tmp_path, content, cause):
    good, bad = genuine(writers[0])[0], tmp_path / "bad.png"
    if content is not None:
        bad.write_bytes(content)
    for references, query in (([good], bad), ([good, bad], good)):
        output = inkproof("verify", "--model", model_folder, *flags(references), query, status=2)
        assert f"{bad}: {cause}" in output and "score" not in output.replace(str(bad), "")


def test_the_probe_notices_an_upgrade_that_shifts_scores(model_folder, monkeypatch):
    monkeypatch.setattr(ink, "_levelled", lambda image: image)
    with pytest.raises(InputError, match="probe"):
        Verifier.load(model_folder)


def test_the_heat_map_blames_the_stroke_that_does_not_belong(verifier, writers):
    heats = []
    for writer in writers[:16]:
        reference = verifier.preprocess(genuine(writer)[0])
        query = Image.fromarray(reference.copy())  # Pillow would draw into the array itself
        ImageDraw.Draw(query).ellipse((36, 1, 47, 14), None, 255, 2)
        heats.append(occlusion_maps(verifier.model.network, reference, np.array(query))[1])
    row, column = np.unravel_index(np.mean(heats, 0).argmin(), GRID)
    assert row <= 1 and column >= 6


def test_explain_draws_a_picture_and_spares_the_inputs(model_folder, cases, inkproof, tmp_path):
    query, references = cases["forged"]
    query = shutil.copy(query, tmp_path / "query.jpg")
    command = ["verify", "--model", model_folder, *flags(references), query, "--explain"]
    inkproof(*command, tmp_path / "why.png", status=1)
    given, kept, heat = np.array_split(np.asarray(Image.open(tmp_path / "why.png"))[100:], 3, axis=1)
    assert (
        given.min() < 100 and kept.min() < 100 and np.ptp(kept, axis=2).max() == 0 and np.ptp(heat, axis=2).max() > 99
    )
    assert "overwrite an input" in inkproof(*command, query, status=2)


def test_outputs_in_a_workspace_stay_out_of_git(workspace, model_folder, cases, inkproof):
    query, references = cases["genuine"]
    inkproof("plan")
    before = shell(workspace, "git", "status", "--porcelain")
    inkproof("enrol", "--model", model_folder, "--out", "Ana Lee", *references)
    printed = inkproof("verify", "--model", model_folder, *flags(["Ana Lee"]), query, "--explain", "why.png", "--json")
    assert json.loads(printed) and (workspace / "why.png").exists()
    assert shell(workspace, "git", "status", "--porcelain") == before


def test_a_model_folder_needs_no_mlflow_and_help_needs_no_torch(model_folder):
    load = f"from inkproof import Verifier; Verifier.load({str(model_folder)!r})"
    for code, absent in ((load, "mlflow dvc"), ("import inkproof.cli", "torch numpy pydantic")):
        loaded = shell(model_folder, sys.executable, "-c", f"{code}; import sys; print(*sys.modules)").split()
        assert "inkproof" in loaded and not set(loaded) & set(absent.split())
