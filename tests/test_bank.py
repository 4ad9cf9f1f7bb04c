"""The walk-through: from whole cheques to a promotion under a running service, and on to erasure from MinIO."""

import csv
import os
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import s3fs

from benchmarks.captures import clean, saved
from benchmarks.server import answers, free_port, running
from benchmarks.surroundings import PAGES, specimen_sheet
from inkproof import Enrolment
from inkproof.data.manifest import read_manifest
from inkproof.governance.object_stores import ObjectStore
from inkproof.pipeline.init import create_workspace
from inkproof.registry.store import client
from tests.helpers import TINY, commit_all, set_params, shell, snapshot, write_files
from tests.servers import BIN, QUIET
from tests.service import form, service

NAME, MODEL = "Zelda Quist", "models:/inkproof-bank@champion"


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    address, keys = f"127.0.0.1:{free_port()}", {"key": "inkproof", "secret": "a test's own"}
    command = [BIN / "minio", "server", tmp_path_factory.mktemp("minio"), f"--address={address}"]
    login = {"MINIO_ROOT_USER": keys["key"], "MINIO_ROOT_PASSWORD": keys["secret"], "MINIO_UPDATE": "off"}
    with running(command, lambda: answers(f"http://{address}/minio/health/cluster"), env=os.environ | login, **QUIET):
        (files := s3fs.S3FileSystem(endpoint_url=f"http://{address}", use_listings_cache=False, **keys)).mkdir("data")
        options = {
            "endpointurl": f"http://{address}",
            "access_key_id": keys["key"],
            "secret_access_key": keys["secret"],
        }
        yield SimpleNamespace(options=options, contents=lambda: files.cat(files.find("data")))


def documents(scans, folder):
    """Each writer has a specimen sheet and two forged cheques. Their fourth signature comes on the next day."""
    for at, writer in enumerate(sorted(scans.iterdir())):
        name = f"customer {at}" if at else NAME
        *specimens, later = (clean(path.read_bytes()) for path in sorted(writer.glob("genuine/*")))
        files = {f"scans/{name}/genuine/sheet.png": saved(specimen_sheet(specimens))}
        for path in writer.glob("forged/*"):
            files[f"scans/{name}/forged/{path.stem}.png"] = saved(PAGES["cheque"].signed(clean(path.read_bytes())))
        write_files(folder, files | {f"day/{at}.png": saved(PAGES["cheque"].signed(later))})


def test_the_walk_through(scans, bucket, tmp_path, own_registry, monkeypatch, inkproof, open_offline):
    documents(scans, outside := tmp_path / "outside")
    create_workspace(folder := tmp_path / "workspace")
    monkeypatch.chdir(folder)
    set_params(folder, TINY | {"datasets": {}, "models": ["blur"], "train.steps": 2, "split.validation": 0.3})
    shell(folder, "dvc", "remote", "add", "--default", "store", "s3://data/signatures")
    remote = "".join(f"    {name} = {value}\n" for name, value in bucket.options.items())
    Path(".dvc/config.local").write_text(f"['remote \"store\"']\n{remote}")

    def night():
        shell(folder, "dvc", "repro")
        shell(folder, "dvc", "push")
        commit_all(folder)

    inkproof("import", "bank", outside / "scans")
    night()
    first_version = Path("data/raw/bank.dvc").read_text()
    sheet = outside / "scans" / NAME / "genuine/sheet.png"
    inkproof("enrol", "--model", MODEL, "--out", f"{NAME}.enrolment", sheet)
    rows = [f"{NAME}.enrolment,{outside}/day/0.png", f"{outside}/scans/customer 1/genuine,{outside}/day/1.png"]
    Path("day.csv").write_text("\n".join(["reference,query", *rows]))
    inkproof("score", "--model", MODEL, "day.csv", "--out", "scores.csv")
    Path("day.csv").unlink()  # the user's own file, which `forget` would count and leave
    scored = list(csv.DictReader(Path("scores.csv").read_text().splitlines()))
    assert all(row["score"] for row in scored)
    # Whether this toy model doubts these two is not what is tested.
    Path("scores.csv").write_text(Path("scores.csv").read_text().replace(",genuine,", ",review,"))

    inkproof("review", "scores.csv", "--out", "review.html")
    page = open_offline(folder / "review.html")
    with page.expect_download() as download:
        page.keyboard.type("ggs")
    download.value.save_as("reviewed.csv")
    before = len(read_manifest(Path("data/raw/bank")))
    inkproof("import", "bank", "reviewed.csv", "--append")
    manifest = read_manifest(Path("data/raw/bank"))
    assert len(manifest) == before + 2 and manifest.writer.nunique() == 12

    options = ["--model", MODEL, "--follow", "--follow-seconds=0.5", "--enrolments", outside / "enrolments"]
    with service(folder, *options) as server:
        server.put("/v1/enrolments/c-1", files=form(reference=[sheet.read_bytes()]))

        def answering():
            query = form(query=[(outside / "day/0.png").read_bytes()])
            return server.post("/v1/verify", data={"enrolment": "c-1"}, files=query).raise_for_status().json()["model"]

        def wait_until(has_happened):
            assert any(has_happened() or time.sleep(0.2) for _ in range(300))

        old = answering()
        night()
        inkproof("promote", "bank", "2", "--force", "--reason", "it has the reviewed cheques")
        wait_until(lambda: answering() != old)
        [stored] = (outside / "enrolments").glob("*/*")
        new = answering()
        assert Enrolment.load(stored).model == new

        version = Path.from_uri(client().get_model_version_download_uri("inkproof-bank", "1"))
        shutil.move(version, tmp_path / "moved")
        client().set_registered_model_alias("inkproof-bank", "champion", "1")
        wait_until(lambda: answering() == new and "Still serving" in Path("log").read_text())
        shutil.move(tmp_path / "moved", version)
        wait_until(lambda: answering() == old)
    assert "it has the reviewed cheques" in inkproof("models", "bank", "--history")
    card = client().get_model_version("inkproof-bank", "2").description
    assert all(words in card for words in ("## Intended use", "## Limits", "% [")) and NAME not in card

    raw = {row.path: (row.writer, Path("data/raw/bank", row.path).read_bytes()) for row in manifest.itertuples()}
    theirs = [NAME.encode(), *(scan for writer, scan in raw.values() if writer == NAME)]

    def holders():
        files = snapshot(folder) | bucket.contents()
        return {name for name, data in files.items() if any(each in name.encode() + data for each in theirs)}

    assert {name.split("/")[0] for name in holders()} >= {".dvc", "data", "review.html", "scores.csv"}
    assert "cannot be undone" in shell(folder, "inkproof", "forget", "bank", NAME, status=1) and holders()
    with monkeypatch.context() as killed:
        killed.setattr(ObjectStore, "delete", lambda *_: 1 / 0)
        inkproof("forget", "bank", NAME, "--yes", status=3)
    (own_stage := Path("reports/bank/hardest.csv")).write_text(f"writer\n{NAME}\n")
    receipt = inkproof("forget", "bank", NAME, "--yes")
    own_stage.unlink()
    assert "1 files of your own" in receipt
    assert "6 scans, from 2 stored versions" in receipt and NAME not in receipt
    assert holders() == set()
    assert NAME not in shell(folder, "git", "log", "--all", "--patch")

    others = {path: scan for path, (writer, scan) in raw.items() if writer != NAME}
    assert set(others.values()) <= set(bucket.contents().values())
    shutil.rmtree(".dvc/cache")
    shutil.rmtree("data/raw/bank")
    shell(folder, "dvc", "pull", "data/raw/bank.dvc")
    assert others.items() <= snapshot(Path("data/raw/bank")).items()
    assert "forgotten" in inkproof("import", "again", outside / "scans", status=2)
    assert first_version.split("md5: ")[1].split()[0] in Path("data/raw/bank.forgotten").read_text()
    shell(folder, "dvc", "repro", "pairs@bank")
