import sys
from pathlib import Path

import pytest

from inkproof.cli import main
from inkproof.pipeline.dvc_yaml import render
from inkproof.pipeline.init import PARAMS_TEMPLATE
from inkproof.process import usable_cores
from inkproof.settings import Settings, load_params
from tests.helpers import ROOT, set_params, shell, snapshot, write_files


def test_the_template_shows_every_default(tmp_path):
    (tmp_path / "params.yaml").write_text(PARAMS_TEMPLATE.read_text())
    set_params(tmp_path, {"datasets.own": {}})
    settings = load_params(tmp_path / "params.yaml")["own"]
    assert (
        settings.model_dump()
        == Settings().model_dump()
        == settings.model_dump(exclude_unset=True) | {"synthetic": None, "blur": settings.blur.model_dump()}
    )


def test_the_checkouts_dvc_yaml_is_current():
    assert (ROOT / "dvc.yaml").read_text() == render(load_params(ROOT / "params.yaml"))
    assert "data/pairs/" in shell(ROOT, "dvc", "stage", "list", "--all", "--fail")  # DVC reads every dvc.yaml here


def test_init_keeps_what_is_there(tmp_path, inkproof):
    write_files(tmp_path, {".gitignore": b"mine", "params.yaml": b"datasets: {own: {}}"})
    inkproof("init", tmp_path)
    first = snapshot(tmp_path)
    inkproof("init", tmp_path)
    assert snapshot(tmp_path) == first
    assert first[".gitignore"].startswith(b"mine\n") and first["params.yaml"] == b"datasets: {own: {}}"


def test_init_does_not_overwrite_another_pipeline(tmp_path, inkproof):
    write_files(tmp_path, {"dvc.yaml": b"stages: {}"})
    assert "another pipeline" in inkproof("init", tmp_path, status=2)
    assert (tmp_path / "dvc.yaml").read_text() == "stages: {}"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"train.stpes": 3}, "train.stpes: unknown key"),
        ({"datasets.own.train.steps": -1}, "datasets.own.train.steps: Input should be greater than or equal to 0"),
        ({"models": ["other"]}, "models.0"),
        ({"msn.profile": "other"}, "'other' is not defined"),
        ({"models": ["inknet"], "preprocess.standard": {"height": 400, "width": 400}}, "at most 131072 pixels"),
        ({"datasets": ["own"]}, "mapping"),
        ({"synthetic": {}}, "belongs under one dataset"),
    ],
)
def test_bad_settings_are_named(workspace, inkproof, changes, cause):
    set_params(workspace, changes)
    output = inkproof("plan", status=2)
    assert "params.yaml" in output and cause in output


def test_a_stale_dvc_yaml_is_rewritten_and_stops_the_run(workspace, inkproof):
    set_params(workspace, {"datasets.new": {}})
    assert "run it again" in inkproof("plan", "--check", status=2)
    inkproof("plan", "--check")
    assert "new-msn" in Path("dvc.yaml").read_text()


def replanned(change):
    """The stages whose fingerprints a change alters."""

    def plan():
        assert main(["plan"]) == 0
        return snapshot(Path(".inkproof/plan"))

    before = plan()
    change()
    return {name.removesuffix(".json") for name, content in plan().items() if before[name] != content}


@pytest.mark.parametrize(
    ("changes", "stages"),
    [
        ({"train.steps": 9}, {"train@a-msn"}),
        ({"datasets.a.msn.guiding": "none", "idn.variant": "single_stream"}, {"train@a-msn"}),
        ({"datasets.a.protocol": "paper"}, {"preprocess@a-standard", "train@a-msn", "evaluate@a-msn"}),
        ({"datasets.b.split.seed": 1}, {"pairs@b"}),
        (
            {"datasets.a.preprocess.standard.even_tone": False},
            {"preprocess@a-standard", "train@a-msn", "evaluate@a-msn"},
        ),
        ({"preprocess.unused.height": 64, "datasets.a.split.seed": 0}, set()),
    ],
)
def test_a_setting_touches_only_its_own_stages(workspace, changes, stages):
    set_params(workspace, {"datasets": {"a": {}, "b": {"train": {"steps": 3}}}})
    assert replanned(lambda: set_params(workspace, changes)) == stages


def test_another_backbone_file_retrains_and_a_profile_less_pairs_again(workspace):
    (backbone := workspace / "backbone.safetensors").write_text("one")
    inknet = {"profile": "wide", "backbone": backbone.name}
    set_params(workspace, {"datasets": {"a": {}}, "models": ["msn", "inknet"], "inknet": inknet})
    assert replanned(lambda: backbone.write_text("another")) == {"train@a-inknet"}
    assert replanned(lambda: set_params(workspace, {"models": ["msn"]})) == {"pairs@a"}


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        ("inkproof.training.loop, inkproof.bundle.saved, inkproof.data.audit", {"mlflow", "dvc", "kfp", "boto3"}),
        ("inkproof.cli, inkproof.pipeline.dvc_yaml", {"mlflow", "pandas"}),
    ],
)
def test_heavy_packages_load_only_where_needed(modules, absent):
    loaded = shell(".", sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)")
    assert not absent & set(loaded.split())


@pytest.mark.parametrize(("limit", "cores"), [("max 100000", 64), ("150000 100000", 2), ("9900000 100000", 64)])
def test_a_pod_uses_no_more_threads_than_its_cpu_limit(tmp_path, monkeypatch, limit, cores):
    monkeypatch.setattr("os.process_cpu_count", lambda: 64)
    (tmp_path / "cpu.max").write_text(f"{limit}\n")
    assert usable_cores(tmp_path / "cpu.max") == cores and usable_cores(tmp_path / "none") == 64
