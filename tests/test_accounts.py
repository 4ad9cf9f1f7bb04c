"""Accounts with several signatories."""

import csv
import json
from dataclasses import replace

import pytest

from benchmarks.captures import clean
from benchmarks.surroundings import PAGES, Form
from inkproof import Account, InputError


@pytest.fixture(scope="module")
def paths(scans):
    names = ["ana", "ben", "stranger"]
    return {name: sorted(scans.glob(f"writer-0000{2 * at}/genuine/*")) for at, name in enumerate(names)}


@pytest.fixture(scope="module")
def holders(paths, verifier):
    return {name: verifier.enrol(paths[name][1:]) for name in ("ana", "ben")}


def test_any_one_signatory_is_enough_and_a_stranger_is_not(verifier, paths, holders):
    for name, own in paths.items():
        verdict = replace(verifier, max_far=0.3).verify(own[0], Account(holders))
        assert (bool(verdict), verdict.matched) == ((True, [name]) if name in holders else (False, []))


def test_the_false_accept_rate_is_shared_among_the_signatories(verifier, paths, holders):
    account = replace(verifier, max_far=0.2).verify(paths["ana"][0], Account(holders))
    alone = replace(verifier, max_far=0.1).verify(paths["ana"][0], holders["ana"])
    assert account.thresholds["genuine"] == alone.thresholds["genuine"]
    assert account.rates["far"] == pytest.approx(2 * alone.rates["far"])


@pytest.mark.parametrize(("second", "matched"), [("ben", ["ana", "ben"]), ("stranger", ["ana"])])
def test_all_must_have_signed(verifier, paths, holders, second, matched):
    letter, (one, other) = PAGES["letter"], (clean(paths[name][0].read_bytes()) for name in ("ana", second))
    page = Form(letter.signed(one), letter.field._replace(left=950)).signed(other)
    verdict = replace(verifier, max_far=0.15).verify(page, Account(holders, "all"))
    assert (bool(verdict), verdict.matched) == (len(matched) == 2, matched)


def test_one_signature_does_not_stand_for_two_people(verifier, paths, holders):
    twice = Account({"ana": holders["ana"], "alias": holders["ana"]}, "all")
    assert verifier.verify(paths["ana"][0], twice).code == "missing_signatory"
    with pytest.raises(InputError, match="any or all"):
        Account(holders, "both")


def test_the_command_line_and_a_table_say_who_matched(inkproof, model_folder, paths, holders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, enrolment in holders.items():
        enrolment.save(name)
    model = ["--model", model_folder, "--max-far=0.3"]
    options = [*model, "--signatory", "ana", "--signatory", "ben", "--json", paths["ben"][0]]
    assert json.loads(inkproof("verify", *options))["matched"] == ["ben"]

    rows = [f"ana,ben,{paths['ben'][0]},{require}" for require in ("", "All", "most")]
    (tmp_path / "day.csv").write_text("\n".join(["Signatory 1,signatory2,query,require", *rows]))
    inkproof("score", *model, "day.csv", "--out", "scores.csv")
    either, both, wrong = csv.DictReader((tmp_path / "scores.csv").read_text().splitlines())
    assert (either["matched"], both["code"], wrong["code"]) == ("ben", "missing_signatory", "invalid")
