"""`inkproof serve`, over real HTTP."""

import base64
import hashlib
import json
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx2
import pytest
from starlette.testclient import TestClient

from benchmarks.server import stalled_upload
from inkproof.serving import capacity, errors
from inkproof.serving import server as served
from tests.helpers import ROOT, shell
from tests.service import READ, WRITE, bearer, form, service


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def client(model_folder, folder):
    options = ["--max-far", "0.1", "--enrolments", "enrolments", "--decision-log", "decisions.jsonl"]
    with service(folder, "--model", model_folder, *options) as client:
        yield client


@pytest.fixture(scope="module")
def files(scans):
    return [path.read_bytes() for path in sorted(scans.glob("writer-00000/genuine/*"))]


@pytest.fixture(scope="module")
def row(files):
    return {"query": base64.b64encode(files[0]).decode(), "reference": base64.b64encode(files[1]).decode()}


@pytest.fixture
def in_process(verifier):
    return TestClient(served.application(verifier, [READ]), headers=bearer(READ))


def test_each_token_gets_the_verifiers_verdict_and_a_bad_row_fails_alone(client, row, files, verifier):
    row = row | {"reference": [base64.b64encode(each).decode() for each in files[1:]]}  # alone, one is on the fringe
    verdict, body = verifier.verify(files[0], files[1:]), {"dataframe_records": [row, {"query": row["query"]}]}
    for token in (READ, WRITE):
        answer = client.post("/invocations", json=body | {"params": {"max_far": 0.01}}, headers=bearer(token))
        good, bad = answer.json()["predictions"]
        assert (good["decision"], good["model"], good["error"]) == (verdict.decision, verdict.model, "")
        assert good["score"] == pytest.approx(verdict.score, abs=1e-5)
        assert bad["decision"] is None and "reference" in bad["error"]
    lax, _ = client.post("/invocations", content=json.dumps(body)).json()["predictions"]
    assert lax["genuine_threshold"] < good["genuine_threshold"]


def test_a_form_and_json_give_the_same_verdict_with_the_callers_ids(client, row, files, verifier):
    own = {"id": "cheque 7", "max_far": 0.01}
    as_json = client.post("/v1/verify", json=row | own, headers={"X-Request-ID": "trace-1"})
    as_form = client.post("/v1/verify", data=own, files=form(query=files[:1], reference=files[1:2]))
    assert as_json.json() == as_form.json() and as_json.json()["id"] == "cheque 7"
    assert as_json.json()["thresholds"] == pytest.approx(verifier.verify(*files[:2]).thresholds)
    assert as_json.headers["x-request-id"] == "trace-1" != as_form.headers["x-request-id"]


@pytest.mark.parametrize(
    ("change", "status", "code"),
    [
        ({"query": base64.b64encode(b"no image").decode()}, 422, "unreadable"),
        ({"box": "0,0,99999,5"}, 422, "wrong_place"),
        ({"bbox": "0,0,9,9"}, 400, "malformed"),
        ({"enrolment": "ana"}, 422, "invalid"),
        ({"reference": [], "enrolment": "nobody"}, 404, "not_found"),
    ],
)
def test_an_error_has_a_code(client, row, change, status, code):
    answer = client.post("/v1/verify", json=row | change)
    assert (answer.status_code, answer.json()["code"]) == (status, code)


@pytest.mark.parametrize("token", [None, "a" * 23, f"{READ} {WRITE}", "é"])
@pytest.mark.parametrize("path", ["/invocations", "/v1/verify"])
def test_no_verdict_without_a_token(client, row, path, token):
    headers = {"Authorization": f"Bearer {token}".encode()} if token else {}
    assert httpx2.post(client.base_url.join(path), json=row, headers=headers).status_code == 401


def test_a_large_request_is_refused_declared_or_not(client):
    with stalled_upload(str(client.base_url), READ, capacity.MAX_BODY_BYTES + 1) as connection:
        assert b" 413 " in connection.recv(100)
    assert client.post("/invocations", content=iter([b" " * (capacity.MAX_BODY_BYTES + 1)])).status_code == 413
    assert "at most 1000" in client.post("/invocations", json={"dataframe_records": [{}] * 1001}).text


def test_a_malformed_request_is_explained_and_nothing_sent_is_logged(client, row, folder):
    bodies = [{"inputs": [row]}, {"dataframe_records": [row["query"]]}]
    bodies += [{"dataframe_records": [row], "params": rates} for rates in ({"max_far": 5}, {"memory": 1})]
    for body in [json.dumps([row])[:-9], *map(json.dumps, bodies)]:
        answer = client.post("/invocations", params={"scan": row["query"][:400]}, content=body)
        assert answer.status_code == 400 and answer.json()["error"] and row["query"][:40] not in answer.text
    log = (folder / "log").read_text()
    assert "400 in" in log and row["query"][:20] not in log and READ not in log


def test_an_internal_error_is_logged_without_its_message(in_process, row, monkeypatch):
    logged = []
    monkeypatch.setattr(served, "answers", lambda verifier, rows, *_: int(rows[0]["query"]))
    monkeypatch.setattr(errors.log, "error", lambda message, *arguments: logged.append(message % arguments))
    assert in_process.post("/invocations", json={"dataframe_records": [row]}).json()["code"] == "internal"
    assert "ValueError" in logged[0] and row["query"][:20] not in logged[0]


@pytest.mark.parametrize("tokens", ["", f"{READ} short"])
def test_it_does_not_start_without_good_tokens(inkproof, monkeypatch, tokens):
    monkeypatch.setenv("INKPROOF_TOKENS", tokens)
    assert "INKPROOF_TOKENS" in inkproof("serve", "--model", "unused", status=2)


def test_stalled_uploads_hold_no_worker_and_leave_no_traceback(client, row, folder):
    with ExitStack() as stack:
        stalled = [stack.enter_context(stalled_upload(str(client.base_url), READ)) for _ in range(100)]
        assert client.post("/v1/verify", json=row).status_code == 200
        with pytest.raises(BlockingIOError):  # so the answer did not have to wait for them to time out
            stalled[0].recv(1, socket.MSG_DONTWAIT)
    assert client.get("/ready").status_code == 200 and "Traceback" not in (folder / "log").read_text()


def test_an_overload_is_refused_with_a_time_to_retry(in_process, row, monkeypatch):
    monkeypatch.setattr(capacity, "MAX_WAITING", -capacity.MAX_WORKERS)
    answer = in_process.post("/v1/verify", json=row)
    assert (answer.status_code, answer.headers["retry-after"], answer.json()["code"]) == (503, "1", "unavailable")


def test_a_stalled_upload_times_out_and_does_not_outlast_sigterm(model_folder, tmp_path):
    with service(tmp_path, "--model", model_folder) as own, stalled_upload(str(own.base_url), READ) as connection:
        own.get("/health")
        own.process.terminate()
        assert b" 408 " in connection.recv(100)
        own.process.wait(60)
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_an_enrolment_is_put_added_to_verified_against_and_deleted(client, files, verifier, folder):
    path, query = "/v1/enrolments/ana.b@bank", form(query=files[:1])
    assert client.put(path, files=form(reference=files[1:3]), headers=bearer(READ)).status_code == 403
    first, second = client.put(path, files=form(reference=files[1:3])).json()["references"]
    *same, third = client.post(f"{path}/references", files=form(reference=files[2:])).json()["references"]
    assert same == [first, second]
    assert client.delete(f"{path}/references/{first}").json()["references"] == [second, third]
    assert client.get(path, headers=bearer(READ)).json()["references"] == [second, third]

    answer = client.post("/v1/verify", data={"enrolment": "ana.b@bank"}, files=query).json()
    assert answer["score"] == pytest.approx(verifier.verify(files[0], files[2:]).score, abs=1e-5)
    assert not any("ana" in each.name for each in (folder / "enrolments").rglob("*"))

    assert client.delete(path, headers=bearer(READ)).status_code == 403
    assert [client.delete(path).status_code for _ in range(2)] == [204, 404]
    assert not any(each.is_file() for each in (folder / "enrolments").glob("*/*"))


@pytest.mark.parametrize("name", ["%2E%2E", "..%2Foutside", "a%00b", "a" * 129])
def test_an_id_is_never_a_path(client, files, name):
    assert client.put(f"/v1/enrolments/{name}", files=form(reference=files[:1])).status_code in (400, 404)


def test_simultaneous_additions_are_all_kept(client, files):
    path = "/v1/enrolments/busy"
    client.put(path, files=form(reference=files[:1]))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda file: client.post(f"{path}/references", files=form(reference=[file])), files[1:]))
    assert len(client.get(path).json()["references"]) == len(files)


def test_an_account_of_stored_enrolments_says_who_signed(client, scans):
    own = {name: sorted(scans.glob(f"writer-0000{2 * at}/genuine/*")) for at, name in enumerate(["ben", "eva"])}
    for name, paths in own.items():
        client.put(f"/v1/enrolments/{name}", files=form(reference=[path.read_bytes() for path in paths[1:]]))
    query = form(query=[own["eva"][0].read_bytes()])
    either, both = (
        client.post("/v1/verify", data={"enrolment": list(own), "require": require, "max_far": 0.3}, files=query).json()
        for require in ("any", "all")
    )
    assert (either["decision"], either["matched"], both["code"]) == ("genuine", ["eva"], "missing_signatory")


def test_the_decision_log_has_hashes_and_no_name_image_or_token(client, files, row, folder):
    client.put("/v1/enrolments/zelda", files=form(reference=files[1:]))
    asked = {"query": row["query"], "enrolment": "zelda", "id": "zelda's cheque"}
    verdict = client.post("/v1/verify", json=asked, headers={"X-Request-ID": "r-9"}).json()
    text = (folder / "decisions.jsonl").read_text()
    line = json.loads(text.splitlines()[-1])
    assert all(line[key] == verdict[key] for key in ("model", "decision", "code", "score", "thresholds"))
    assert (line["request_id"], line["query_sha256"]) == ("r-9", hashlib.sha256(files[0]).hexdigest())
    assert line["token"] == hashlib.sha256(WRITE.encode()).hexdigest()[:12] and len(line["reference_sha256"]) == 3
    assert not any(each in text + (folder / "log").read_text() for each in ("zelda", WRITE, row["query"][:20]))


def test_prometheus_accepts_the_metrics_and_the_alerts_fire_on_drift_alone(client, row):
    if not shutil.which("promtool"):
        pytest.skip("promtool is not installed")
    client.post("/v1/verify", json=row)
    client.post("/v1/verify", json=row | {"box": "0,0,99999,5"})
    metrics = httpx2.get(client.base_url.join("/metrics")).text
    subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)
    shell(ROOT / "k8s/monitoring", "promtool", "test", "rules", "alerts.test.yaml")
    used = {word.split("{")[0] for word in (ROOT / "k8s/monitoring/alerts.test.yaml").read_text().split("'")}
    assert {name for name in used if name.startswith("inkproof_")} <= {
        line.split("{")[0].split()[0] for line in metrics.splitlines()
    }


def test_schemathesis_finds_nothing(client, tmp_path):
    # A body can fit the schema and still hold no image.
    settings = '[checks.positive_data_acceptance]\nexpected-statuses = ["2xx", "404", "422"]\n'
    (tmp_path / "schemathesis.toml").write_text(settings)
    options = ["--checks=all", "--max-examples=10", "--seed=0", f"--header=Authorization: Bearer {WRITE}"]
    shell(tmp_path, "schemathesis", "run", str(client.base_url.join("/openapi.json")), *options)
