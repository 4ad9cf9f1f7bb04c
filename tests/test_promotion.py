"""Gates, the contest, promotion by hand, rollback and races, on a real MLflow server."""

import json
import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.request import urlopen

import mlflow
import numpy as np
import pandas as pd
import pytest

from benchmarks.server import serving
from inkproof import InputError, Verifier
from inkproof.bundle.card import identity, read_card
from inkproof.config import Promote
from inkproof.data.prepared import read_pairing
from inkproof.errors import Outage
from inkproof.evaluation.gates import failed_gate
from inkproof.evaluation.model_comparison import compared
from inkproof.registry import champion
from inkproof.registry.promotion import PromotionInputs, consider
from inkproof.registry.store import client, experiment_id
from inkproof.registry.versions import ensure_version, registered_datasets, versions_of
from tests.helpers import altered_model, split_figures
from tests.relay import Relay

GOOD_EERS = {"skilled": 0.1, "random": 0.05}
WRITES = ["create_registered_model", "set_model_version_tag", "set_registered_model_alias"]
WRITES += ["set_registered_model_tag", "delete_registered_model", "delete_registered_model_tag"]


class Killed(BaseException):
    pass


@pytest.fixture(scope="module", autouse=True)
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    command = ["mlflow", "server", "--backend-store-uri", f"sqlite:///{folder}/server.db", "--workers", "1"]
    with (
        serving(folder, *command, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false") as address,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("MLFLOW_TRACKING_URI", address)
        client.cache_clear()
        client()
        yield folder
        mlflow.set_tracking_uri(None)
        client.cache_clear()


@pytest.fixture(scope="module")
def models(model_folder, tmp_path_factory):
    noises = {"good": 0, "twin": 1e-4, "fair": 0.3, "poor": 1}
    return {name: altered_model(model_folder, tmp_path_factory.mktemp(name), noise) for name, noise in noises.items()}


class Registry:
    """One registered model, under a name of its own."""

    def __init__(self, studio, models):
        self.dataset = f"d{uuid.uuid4().hex[:8]}"
        self.name, self.models, self.data = f"inkproof-{self.dataset}", models, studio / "data"
        self.run = client().create_run(experiment_id(self.name)).info.run_id

    def add(self, model):
        return ensure_version(self.name, self.models.get(model, model), self.run, {"test.skilled.eer": 0.125}, "")

    def offer(self, model, eers=GOOD_EERS, shortcut=None, **settings):
        version = self.add(model)
        fault = shortcut or failed_gate(split_figures(**eers), Promote(**settings))
        consider(version, Promote(**settings), PromotionInputs(self.data / "raw/demo", self.data / "pairs/demo", fault))
        return self.tags(version.version)["inkproof.decision"]

    def tags(self, number):
        return client().get_model_version(self.name, number).tags

    @property
    def champion(self):
        return client().get_registered_model(self.name).aliases.get("champion")


@pytest.fixture
def registry(studio, models):
    return Registry(studio, models)


@contextmanager
def interrupted(at, interruption):
    """Call `interruption` just before write number `at` of a move. Yields whether there were so many."""
    writes, reached = [], []

    def counting(write):
        def counted(*arguments):
            writes.append(write)
            if len(writes) == at + 1:
                reached.append(True)
                interruption()
            return write(*arguments)

        return counted

    with pytest.MonkeyPatch.context() as patch:
        for name in WRITES:
            patch.setattr(client(), name, counting(getattr(client(), name)))
        yield reached


def bare_versions(count):
    name = f"inkproof-d{uuid.uuid4().hex[:8]}"
    client().create_registered_model(name)
    for _ in range(count):
        client().create_model_version(name, "s3://unused/model")
    assert champion.move(champion.champion_state(name), "1", {})
    return name


def test_even_the_first_model_must_clear_both_gates(registry):
    assert "max_skilled_eer" in registry.offer("good", GOOD_EERS, max_skilled_eer=0.09)
    assert "max_random_eer" in registry.offer("good", {"random": 0.2})
    assert registry.champion is None
    assert registry.offer("good", {"random": 0.2}, max_random_eer=0.25, max_skilled_eer=0).startswith("promoted")
    assert registry.champion == "1" and sum(key.startswith("inkproof.decision.") for key in registry.tags(1)) == 3


def test_only_a_clearly_better_model_wins_whatever_figures_it_brings(registry):
    registry.offer("poor")
    assert registry.offer("good").startswith("promoted: mean EER")
    for model in ("twin", "fair"):
        assert "not clearly better" in registry.offer(model, {"skilled": 0, "random": 0})
    assert client().get_registered_model(registry.name).aliases == {"champion": "2", "challenger": "4"}


def test_a_service_restarts_from_its_copy_while_mlflow_is_down(registry, models, tmp_path):
    registry.offer("good")
    uri, cache = f"models:/{registry.name}@champion", tmp_path / "inkproof"
    with Relay(mlflow.get_tracking_uri()) as relay, talking_to(relay.url):
        expected = Verifier.load(uri, cache=cache).identity
    down = {"MLFLOW_TRACKING_URI": relay.url, "XDG_CACHE_HOME": str(tmp_path), "INKPROOF_TOKENS": "a" * 24}
    with serving(tmp_path, "inkproof", "serve", "--model", uri, MLFLOW_HTTP_REQUEST_MAX_RETRIES="0", **down) as address:
        assert json.load(urlopen(f"{address}/health")) == {"model": expected}
    assert [copy.stat().st_mode & 0o077 for copy in cache.glob("*.zip")] == [0]


def test_the_copy_follows_the_registry_and_stands_in_for_an_outage_alone(registry, models, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    uri, cache = f"models:/{registry.name}@champion", tmp_path / "cache"
    with Relay(mlflow.get_tracking_uri()) as relay, talking_to(relay.url):
        for model in ("good", "fair"):
            version = registry.add(model).version
            client().set_registered_model_alias(registry.name, "champion", version)
            assert Verifier.load(uri, cache=cache).identity == identity(models[model])
        relay.cut()
        assert Verifier.load(uri, cache=cache).identity == identity(models["fair"])
        for other, kept in ((uri, None), (f"models:/{registry.name}/1", cache)):
            with pytest.raises(Outage, match="is MLFLOW_TRACKING_URI right"):
                Verifier.load(other, cache=kept)

        [copy] = cache.glob("*.zip")
        whole = copy.read_bytes()
        copy.write_bytes(whole[:9999])
        with pytest.raises(InputError, match="is damaged"):
            Verifier.load(uri, cache=cache)

        copy.write_bytes(whole)
        relay.connect()
        client().delete_registered_model_alias(registry.name, "champion")
        with pytest.raises(InputError, match="champion not found"):
            Verifier.load(uri, cache=cache)
        assert not copy.exists()


def test_the_copy_never_stands_in_for_another_version(registry, models, server, tmp_path):
    uri, versions = f"models:/{registry.name}@champion", [registry.add(model) for model in ("good", "fair")]
    client().set_registered_model_alias(registry.name, "champion", versions[1].version)
    Verifier.load(uri, cache=tmp_path)
    for version in versions:
        shutil.rmtree(next(server.rglob(version.source.rpartition("/")[2])))
    assert Verifier.load(uri, cache=tmp_path).identity == identity(models["fair"])
    client().set_registered_model_alias(registry.name, "champion", versions[0].version)
    with pytest.raises((InputError, Outage)):
        Verifier.load(uri, cache=tmp_path)


def test_a_run_that_is_overtaken_while_registering_withdraws_its_twin(registry, monkeypatch):
    upload, overtaken = client().log_artifacts, []

    def slow(*arguments):
        monkeypatch.undo()
        overtaken.append(registry.add("good").version)
        upload(*arguments)

    monkeypatch.setattr(client(), "log_artifacts", slow)
    assert [registry.add("good").version] == overtaken == list(versions_of(registry.name)) == ["1"]


@contextmanager
def talking_to(uri):
    before = mlflow.get_tracking_uri()
    mlflow.set_tracking_uri(uri)
    try:
        yield
    finally:
        mlflow.set_tracking_uri(before)


def test_noise_seldom_promotes():
    rng, wins = np.random.default_rng(0), []
    pairs = pd.DataFrame({"person": np.arange(12).repeat(60), "kind": np.tile(["genuine", "skilled", "random"], 240)})

    def scores(skill):
        return (pairs.kind == "genuine").to_numpy() * rng.normal(skill, 0.5, 12).repeat(60) + rng.normal(0, 1, 720)

    for _ in range(20):
        wins.append([compared(pairs, scores(skill), scores(2)).least_gain > 0 for skill in (2, 3.5)])
    equal, better = np.sum(wins, axis=0)
    assert equal <= 2 and better >= 18


def test_writers_that_the_champion_trained_on_are_left_out(registry, model_folder, tmp_path):
    images, _ = read_pairing(registry.data / "pairs/demo")
    people = images[images.split == "validation"].groupby("person").sha256.min().str[:16].tolist()
    trained_on = read_card(model_folder).trained_on
    for left, model, expected in ((4, "good", "held: fewer than 5"), (9, "twin", "on 9 validation people")):
        met = trained_on.model_copy(update={"images": people[left:]})
        version = registry.add(altered_model(model_folder, tmp_path / model, 1, trained_on=met))
        client().set_registered_model_alias(registry.name, "champion", version.version)
        assert expected in registry.offer(model)


def test_holding_promoting_and_rolling_back(registry, models, inkproof, scans):
    def served():
        return Verifier.load(f"models:/{registry.name}@champion")

    assert "no champion before" in (registry.offer("poor") and inkproof("rollback", registry.dataset, status=2))
    assert registry.offer("good", automatic=False).startswith("held") and registry.champion == "1"
    enrolment, query = served().enrol(scans / "writer-00000/genuine"), scans / "writer-00000/forged/00.jpg"
    before = served().verify(query, enrolment)

    inkproof("promote", registry.dataset)
    assert served().verify(query, enrolment) == Verifier.load(models["good"]).verify(
        query, scans / "writer-00000/genuine"
    )
    inkproof("rollback", registry.dataset)
    assert served().verify(query, enrolment) == before
    assert registry.offer("good", max_skilled_eer=0.5).startswith("rolled back") and registry.champion == "1"
    assert "--force" in inkproof("promote", registry.dataset, status=2)

    first, second = inkproof("models", registry.dataset).splitlines()[3:]
    assert "champion" in first and "12.50%" in first and "challenger" in second and "rolled back" in second
    inkproof("promote", registry.dataset, 2, "--force")
    assert registry.champion == "2"


def test_rolled_back_weights_do_not_return_under_another_card(registry, models, inkproof, tmp_path):
    registry.offer("poor"), registry.offer("good")
    inkproof("rollback", registry.dataset)
    assert "rolled back" in registry.offer(altered_model(models["good"], tmp_path, 0, calibration=None))
    assert registry.champion == "1"


def test_a_version_that_lost_to_a_rolled_back_champion_gets_another_chance(registry, inkproof):
    registry.offer("poor"), registry.offer("good")
    assert registry.offer("twin").startswith("not promoted")
    inkproof("rollback", registry.dataset)
    assert registry.offer("twin").startswith("promoted")
    inkproof("rollback", registry.dataset)
    assert registry.champion == "1"


def test_a_hold_lapses_when_the_champion_changes(registry, inkproof):
    registry.offer("fair", automatic=False), registry.offer("good")
    assert "not held against today's champion" in inkproof("promote", registry.dataset, 1, status=2)
    assert "no version 9" in inkproof("promote", registry.dataset, 9, status=2)
    assert "no model for other" in inkproof("promote", "other", status=2)


def test_a_version_whose_files_are_cut_short_cannot_become_champion(registry, server, inkproof):
    registry.offer("good", automatic=False)
    [weights] = server.glob(f"**/{registry.run}/**/weights.safetensors")
    weights.write_bytes(weights.read_bytes()[:1000])
    assert "cannot be scored" in registry.offer("good")
    assert "damaged" in inkproof("promote", registry.dataset, status=2) and registry.champion is None


@pytest.mark.parametrize("order", [("good", "fair"), ("fair", "good")])
def test_a_promoter_that_is_overtaken_judges_again(registry, order):
    slow, quick = order
    registry.offer("poor")
    version = registry.add(slow)
    registry.add(quick)
    with interrupted(1, lambda: registry.offer(quick)):  # after its contest, before its claim
        registry.offer(slow)
    assert registry.champion == registry.add("good").version
    assert "version 3" in registry.tags(version.version)["inkproof.decision"]


@pytest.mark.parametrize("at", range(7))
def test_a_move_killed_at_any_write_is_undone_or_completed(at):
    def kill():
        raise Killed

    name = bare_versions(3)
    with pytest.raises(Killed), interrupted(at, kill):
        champion.move(champion.champion_state(name), "2", {"2": {"record": "whole"}})
    served = client().get_model_version_by_alias(name, "champion")
    assert served.version == "1" or served.tags == {"record": "whole"}
    assert not any("--" in dataset for dataset in registered_datasets())
    assert champion.champion_state(name).champion == ("2" if at > 1 else "1")
    assert champion.move(champion.champion_state(name), "3", {}) and champion.champion_state(name).champion == "3"


@pytest.mark.parametrize("at", range(7))
def test_a_move_stalled_at_any_write_does_not_undo_a_later_one(at):
    name = bare_versions(3)
    with interrupted(at, lambda: champion.move(champion.champion_state(name), "3", {})) as reached:
        champion.move(champion.champion_state(name), "2", {"2": {"record": "whole"}})
    assert reached and client().get_model_version_by_alias(name, "champion").version == "3"


def test_of_simultaneous_moves_exactly_one_happens():
    name = bare_versions(7)
    seen, numbers = champion.champion_state(name), list("234567")
    with ThreadPoolExecutor(6) as pool:
        won = list(pool.map(lambda number: champion.move(seen, number, {}), numbers))
    assert sum(won) == 1 and champion.champion_state(name).champion == numbers[won.index(True)]
