"""These read real archives from INKPROOF_ARCHIVES, by default ../shared/data, and skip without them."""

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.preprocessing import scale

from benchmarks import documents
from benchmarks.surroundings import PLAIN, Form
from inkproof import Scan, Verifier
from inkproof.config import Split
from inkproof.data.importers.ingest import ingest
from inkproof.data.importers.layouts import recognise
from inkproof.data.importers.source import open_source
from inkproof.data.prepared import PreparedDataset
from inkproof.data.splits import SPLITS, split_people
from inkproof.evaluation.shortcuts import cue_figures
from inkproof.imaging.decode import decode
from inkproof.imaging.ink import resize
from inkproof.imaging.scan import Box
from inkproof.imaging.statistics import statistics
from inkproof.metrics import equal_error_rate
from tests.helpers import ROOT, correlation, ink

ARCHIVES = Path(os.environ.get("INKPROOF_ARCHIVES", ROOT.parent / "shared/data"))
pytestmark = pytest.mark.skipif(not ARCHIVES.is_dir(), reason=f"no real signatures in {ARCHIVES}")


@pytest.mark.parametrize(
    ("name", "writers", "genuine", "forged", "copies", "people"),
    [
        ("cedar", 55, 55 * 24, 55 * 24, 0, [40, 10, 5]),
        ("bhsig-b", 100, 100 * 24, 100 * 30, 1004, [40, 10, 50]),
        ("bhsig-h", 160, 160 * 24, 160 * 30, 34, [80, 20, 60]),
        ("utsig", 115, 115 * 27, 115 * 45, 13, [48, 12, 55]),
        ("chisig", 400, 1993, 2000, 0, [12, 4, 4]),
    ],
)
def test_counts(tmp_path, name, writers, genuine, forged, copies, people):
    with open_source(ARCHIVES / f"{name}.zip") as source:
        layout = recognise(source, "any")
        manifest = ingest(source, layout, tmp_path, None, append=False)
    assert manifest.writer.nunique() == writers
    assert manifest.label.value_counts().to_dict() == {"genuine": genuine, "forged": forged}
    assert manifest.sha256.duplicated().sum() == copies
    splits = list(split_people(manifest, manifest, layout.name, Split()).values())
    assert [splits.count(split) for split in SPLITS] == people


@pytest.mark.parametrize(("name", "leaks"), [("cedar", {"paper_tint", "ink_tone"}), ("bhsig-b", {"canvas_size"})])
def test_the_shortcut_check_rediscovers_the_known_leaks(name, leaks):
    with open_source(ARCHIVES / f"{name}.zip") as source:
        images = pd.DataFrame(recognise(source, name).entries[::3])
        facts = pd.DataFrame(statistics(page := decode(source.read(path)), page) for path in images.path)
    images["split"] = np.where(images.person.astype(int) % 3, "train", "validation")
    figures = cue_figures(PreparedDataset(None, images, None, facts), "validation", 200)
    assert leaks <= {cue for cue in figures if figures[cue].leaks}


def test_evening_the_tone_closes_cedars_ink_leak():
    with open_source(ARCHIVES / "cedar.zip") as source:
        entries = pd.DataFrame(recognise(source, "cedar").entries[::4])
        pages = [decode(source.read(path)) for path in entries.path]
    genuine = (entries.label == "genuine").to_numpy()

    def error_from_tone_alone(even_tone):
        inks = (resize(ink(page, even_tone), 155, 220) for page in pages)
        tones = np.round([(each[each > 0].mean(), each[each > 0].std()) for each in inks])  # to a grey level
        guess = cross_val_predict(
            LogisticRegression(), scale(tones), genuine, groups=entries.writer, cv=GroupKFold(), method="predict_proba"
        )[:, 1]
        return equal_error_rate(guess[genuine], guess[~genuine])

    assert error_from_tone_alone(False) < 0.33
    assert error_from_tone_alone(True) > 0.39


@pytest.fixture(scope="module")
def cheques():
    """The real blank cheques of the development half, which has check_006."""
    with open_source(ARCHIVES / "forms.zip") as source:
        return [
            Form(Image.open(io.BytesIO(source.read(path))).convert("RGB"), *documents.boxes_of(table))
            for path, table in documents.pages(source, "blank", development=True).items()
        ]


def test_a_real_cheque_is_unsigned_until_it_is_signed(cheques):
    people = documents.people_of(ARCHIVES, "cedar", development=True)[:3]
    for cheque in cheques:
        field = cheque.field.padded(25, cheque.blank.size[::-1])
        assert not Verifier.locate(cheque.blank) and not Verifier.locate(Scan(cheque.blank, field))
        for signature in (person.genuine[0] for person in people):
            for box in (field, None):
                grey, _ = Scan(cheque.signed(signature), box).read()
                assert correlation(grey, PLAIN.signed(signature)) > 0.75


def test_signatures_on_real_letters_are_found_and_not_refused():
    found, refused = [], []
    with open_source(ARCHIVES / "letters.zip") as source:
        for path, table in list(documents.pages(source, "pages", development=True).items())[::4]:
            page = decode(source.read(path))
            boxes = [Box(*each.box) for each in Verifier.locate(page)]
            for box in documents.boxes_of(table):
                found.append(any(documents.overlap(box, each) >= 0.5 for each in boxes))
                refused.append(not Verifier.locate(Scan(page, box)))
    assert len(found) > 30 and np.mean(found) > 0.75 and not any(refused)
