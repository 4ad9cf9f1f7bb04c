"""New architectures and stages, and the fingerprints that decide what reruns."""

import json
import re
import shutil
import sys

import pytest

from inkproof.bundle.card import read_card
from inkproof.pipeline import stages
from inkproof.pipeline.table import Job, all_jobs
from inkproof.settings import Settings
from tests.helpers import ROOT, set_params, shell

FINGERPRINTS = """
import json, shutil, sys
from pathlib import Path
from inkproof.pipeline import code_hash
from inkproof.pipeline.fingerprint import fingerprint
from inkproof.pipeline.table import STAGES, all_jobs
from inkproof.settings import Settings

def fingerprints():
    for function in (code_hash.code_hash, code_hash._examine, code_hash._parsed):
        function.cache_clear()
    jobs = (job for job in all_jobs({"a": settings}) if STAGES[job.stage].has_outputs)
    return {str(job): fingerprint(job, settings) for job in jobs}

package = Path("inkproof")
settings = Settings(models=["msn", "idn", "inknet"], synthetic={}, inknet={"profile": "standard"})
before, found = fingerprints(), []
for pattern, old, new in json.loads(sys.argv[1]):
    originals = {path: path.read_text() for path in package.glob(pattern)}
    assert any(old in text for text in originals.values()), (pattern, old)
    for path, text in originals.items():
        path.write_text(text.replace(old, new, 1))
    found.append([job for job, each in fingerprints().items() if each != before[job]])
    for path, text in originals.items():
        path.write_text(text)
print(json.dumps(found))
"""
TRAIN, EVALUATE = ({f"{stage}@a-{model}" for model in ("msn", "idn", "inknet")} for stage in ("train", "evaluate"))
EDITS = {
    "a comment in every module": ("**/*.py", '"""', '# A comment.\n"""', set()),
    "every module's docstring": ("**/*.py", '"""', '"""New words. ', set()),
    "a function's docstring": ("training/losses.py", "Penalise each", "Punish each", set()),
    "a constant of one model": (
        "models/architectures/idn.py",
        "KERNELS = 256",
        "KERNELS = 128",
        {"train@a-idn", "evaluate@a-idn"},
    ),
    "a constant of the loop": ("training/loop.py", "0.05, 0.7", "0.06, 0.7", None),
    "a loss": ("training/losses.py", "12.0, 0.1", "13.0, 0.1", TRAIN),
    "the audit": ("data/audit.py", '"a copy of "', '"the same as "', {"preprocess@a-standard"}),
    "the report's template": ("reporting/html_report.html", "Data audit", "Audit", EVALUATE),
    "an unused constant beside used ones": ("config.py", '"inkproof-"', '"ink-"', set()),
    "a constant in config.py": (
        "config.py",
        '"genuine", "forged"',
        '"genuine", "faked"',
        {"generate@a", "pairs@a", *TRAIN, *EVALUATE},
    ),
    "the verifier": ("verifier/verifier.py", "= 3.0", "= 4.0", set()),
}


def test_an_edit_changes_the_fingerprints_of_the_stages_that_use_it_and_no_others(tmp_path):
    package = shutil.copytree(ROOT / "src/inkproof", tmp_path / "inkproof")
    trainer = package / "training/trainer.py"  # so that the losses lie behind a relative import
    trainer.write_text(trainer.read_text().replace("from inkproof.training.losses", "from .losses"))
    edits = json.dumps([edit[:3] for edit in EDITS.values()])
    found = json.loads(shell(tmp_path, sys.executable, "-c", FINGERPRINTS, edits))
    assert dict(zip(EDITS, map(set, found), strict=True)) == {
        name: TRAIN if edit[3] is None else edit[3] for name, edit in EDITS.items()
    }


def test_an_architecture_from_another_package_trains_through_dvc(studio):
    card = read_card(studio / "models/demo/blur")
    assert (card.architecture, card.choices, card.backbone) == ("blur", {"sharpness": 20.0}, None)
    assert "train@demo-blur" in (studio / "dvc.lock").read_text()
    assert len((studio / "reports/demo/blur/history.csv").read_text().splitlines()) == 2


def test_a_new_stage_is_one_row_and_one_file(studio, tmp_path):
    package = shutil.copytree(ROOT / "src/inkproof", tmp_path / "site/inkproof")
    (package / "pipeline/stages/count.py").write_text(
        "from pathlib import Path\n"
        "def run(job, settings):\n"
        "    pairs = Path('data/pairs', job.dataset, 'pairs.csv').read_text().count(chr(10))\n"
        "    Path(f'count-{job.dataset}.txt').write_text(f'{pairs} {settings.pairs.max_per_writer}')\n"
    )
    row = '"count": Stage("Count.", ("dataset",), ("pairs",), [_pairs], [Path("count-{dataset}.txt")], "pairs"),\n'
    table = package / "pipeline/table.py"
    table.write_text(table.read_text().replace('    "register": Stage(', row + '    "register": Stage('))
    copy = shutil.copytree(studio, tmp_path / "copy")
    set_params(copy, {"evaluate.resamples": 100})
    site = {"PYTHONPATH": f"{tmp_path / 'site'}:{ROOT / 'tests/plug_in'}"}
    shell(copy, "inkproof", "plan", **site)
    assert re.findall(r"Running stage '(\w+)", shell(copy, "dvc", "repro", "count@demo", **site)) == ["plan", "count"]
    assert (copy / "count-demo.txt").read_text().endswith(" 500")


def test_a_stage_cannot_read_a_setting_that_its_row_leaves_out(monkeypatch):
    monkeypatch.setattr("inkproof.pipeline.stages.generate.run", lambda job, settings: settings.split)
    with pytest.raises(AttributeError, match="Add 'split' to the settings"):
        stages.run(Job("generate", "a"), Settings())


def test_a_job_needs_those_that_make_its_inputs():
    needs = all_jobs({"a": Settings(models=["msn"], train={"also_on": ["b"]}), "b": Settings(models=["msn"])})
    assert list(map(str, needs[Job("train", "a", "msn")])) == ["preprocess@a-standard", "pairs@a", "borrow@a-msn-b"]
    assert Job("pairs", "b") in needs[Job("borrow", "a", "msn", "b")] and not needs[Job("preprocess", "b", "standard")]
