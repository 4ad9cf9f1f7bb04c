"""What must not be decided by the score alone: copies, poor captures, turns, other pens and mixed references."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest

from benchmarks.captures import clean
from benchmarks.surroundings import COPIES, FIELDS, OTHER_CAPTURES, PLAIN, POOR_CAPTURES
from inkproof import InputError
from inkproof.calibration.reference_sets import ReferenceSets
from inkproof.imaging import signatures
from inkproof.imaging.copies import EXACT, agreement
from inkproof.imaging.thumbnails import thumbnail
from inkproof.verifier.encodings import encoding_of
from inkproof.verifier.references import named
from tests.helpers import ink


@pytest.fixture(scope="module")
def writers(scans):
    """Each writer's four genuine signatures."""
    folders = sorted(scans.glob("*/genuine"))[:8]
    return [[PLAIN.signed(clean(path.read_bytes())) for path in sorted(folder.iterdir())] for folder in folders]


@pytest.fixture(scope="module")
def verifier(verifier):
    """At 1 %, so small a model sends nearly everything to review."""
    return replace(verifier, max_far=0.4)


@pytest.fixture(scope="module")
def cases(verifier, writers):
    """An enrolment, and a further genuine signature that passes against it."""
    cases = [(verifier.enrol(references), query) for *references, query in writers]
    passing = [case for case in cases if verifier.verify(*case[::-1])]
    assert len(passing) >= 3
    return passing


@pytest.mark.parametrize("disguise", COPIES)
def test_a_disguised_copy_is_never_genuine(verifier, writers, disguise):
    lax = replace(verifier, max_far=0.5, max_frr=0.0001)
    verdicts = [lax.verify(COPIES[disguise](images[1]), images[:3]) for images in writers]
    assert not any(verdicts) and np.mean([each.code in ("copy", "partial") for each in verdicts]) > 0.8


def test_other_samples_of_a_hand_are_seldom_taken_for_copies(writers):
    thumbnails = [[thumbnail(ink(image)) for image in images] for images in writers]
    mistaken = [agreement(*pair).best_part >= EXACT for own in thumbnails for pair in combinations(own, 2)]
    assert np.mean(mistaken) < 0.12  # synthetic hands repeat themselves more exactly than real ones


@pytest.mark.parametrize("capture", OTHER_CAPTURES)
def test_a_turn_or_another_pen_does_not_make_a_forgery(verifier, cases, capture):
    assert "forged" not in {verifier.verify(OTHER_CAPTURES[capture](query), own).decision for own, query in cases}


def test_a_quarter_turn_changes_no_score(verifier, cases):
    for own, query in cases:
        turned = verifier.verify(OTHER_CAPTURES["turned by 90"](query), own)
        assert turned.score == pytest.approx(verifier.verify(query, own).score, abs=0.01)


@pytest.mark.parametrize(("capture", "code"), [("thumbnail", "low_resolution"), ("half", "partial")])
def test_a_capture_too_poor_to_judge_goes_to_review(verifier, cases, capture, code):
    verdicts = [verifier.verify(POOR_CAPTURES[capture](query), own) for own, query in cases]
    assert {(each.decision, each.code) for each in verdicts} == {("review", code)}


def test_a_signature_half_lost_in_a_stamp_is_not_called_forged(verifier, writers):
    verifier = replace(verifier, max_frr=0.4)
    signer, (query,) = verifier.signer(writers[0]), verifier.candidates(named(writers[1][0], "query"))
    signature = replace(query.signature, doubt=0.3)
    doubtful = query._replace(encoding=encoding_of(signature, verifier.model), signature=signature)
    verdicts = [verifier.judge([each], signer) for each in (query, doubtful)]
    assert [(each.decision, each.code) for each in verdicts] == [("forged", "mismatch"), ("review", "obscured")]


def test_strokes_that_may_all_be_print_are_reviewed_and_never_enrolled(verifier, cases, monkeypatch):
    own, query = cases[0]
    stamped = FIELDS["round stamp"].signed(query)
    segment = signatures.segment

    def unsure(view):
        logits, is_document = segment(view)
        return np.minimum(logits, 0), is_document

    monkeypatch.setattr(signatures, "segment", unsure)
    assert (verdict := verifier.verify(stamped, own)).decision == "review" and "told from print" in verdict.reason
    with pytest.raises(InputError) as refusal:
        verifier.enrol(stamped)
    assert refusal.value.code == "obscured"


def test_references_of_two_people_let_neither_pass(verifier, writers):
    verdicts = [verifier.verify(other[2], own[:2] + other[:2]) for own, other in pairwise(writers)]
    assert all(each.decision == "review" and "references disagree" in each.reason for each in verdicts)


def test_the_smaller_of_two_groups_is_named():
    person = np.array([0, 1, 0, 0, 1, 0])
    among = np.where(person[:, None] == person, 0.9, 0.2)
    smaller, between = ReferenceSets.of(np.ones((1, 6), bool), among, np.zeros((6, 1))).groups
    assert smaller[0].tolist() == (person == 1).tolist() and between == pytest.approx(np.log(0.2 / 0.8))
