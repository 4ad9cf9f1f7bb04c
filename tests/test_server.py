"""`inkproof serve`, over real HTTP."""

import base64
import json
import os
from http.client import HTTPConnection

import pytest

from benchmarks.server import answers, free_port, running
from inkproof.serving import server as served

TOKENS = ["a" * 24, "b" * 24]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "log"


@pytest.fixture(scope="module")
def post(model_folder, log):
    port, environment = free_port(), os.environ | {"INKPROOF_TOKENS": " ".join(TOKENS)}
    command = ["inkproof", "serve", "--model", model_folder, "--port", str(port), "--max-far", "0.1"]

    def send(body, token=TOKENS[0], path="/invocations", **headers):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        body = json.dumps(body) if isinstance(body, dict) else body
        connection.request(
            "POST", path, body, headers | ({} if token is None else {"Authorization": f"Bearer {token}"})
        )
        response = connection.getresponse()
        return response.status, response.read().decode()

    with (
        log.open("w") as out,
        running(command, lambda: answers(f"http://127.0.0.1:{port}/health"), env=environment, stdout=out, stderr=out),
    ):
        yield send


@pytest.fixture(scope="module")
def files(scans):
    return [path.read_bytes() for path in sorted(scans.glob("writer-00000/genuine/*"))[:2]]


@pytest.fixture(scope="module")
def row(files):
    return {side: base64.b64encode(file).decode() for side, file in zip(("query", "reference"), files, strict=True)}


def test_each_token_gets_the_verifiers_verdict_and_a_bad_row_fails_alone(post, row, files, verifier):
    verdict = verifier.verify(*files)
    for token in TOKENS:
        _, text = post({"dataframe_records": [row, {"query": row["query"]}], "params": {"max_far": 0.01}}, token)
        good, bad = json.loads(text)["predictions"]
        assert (good["decision"], good["model"], good["error"]) == (verdict.decision, verdict.model, "")
        assert good["score"] == pytest.approx(verdict.score, abs=1e-5)
        assert bad["decision"] is None and "reference" in bad["error"]
    [lax] = json.loads(post({"dataframe_records": [row]})[1])["predictions"]
    assert lax["genuine_threshold"] < good["genuine_threshold"]


@pytest.mark.parametrize("token", [None, "", "a" * 23, " ".join(TOKENS), "é"])
def test_no_verdict_without_a_token(post, token):
    assert post({"dataframe_records": []}, token)[0] == 401


def test_a_large_request_is_refused_declared_or_not(post):
    assert post("", **{"Content-Length": str(served.MAX_BODY_BYTES + 1)})[0] == 413
    assert post(iter([b" " * (served.MAX_BODY_BYTES + 1)]))[0] == 413
    assert "at most 1000" in post({"dataframe_records": [{}] * 1001})[1]


def test_a_malformed_request_is_explained_and_nothing_sent_is_logged(post, row, log):
    bodies = [json.dumps([row])[:-9], {"inputs": [row]}, {"dataframe_records": [row["query"]]}]
    bodies += [{"dataframe_records": [row], "params": rates} for rates in ({"max_far": 5}, {"memory": 1})]
    for body in bodies:
        status, text = post(body, path=f"/invocations?scan={row['query'][:400]}")
        assert status == 400 and json.loads(text)["error"] and row["query"][:40] not in text
    assert "400 in" in log.read_text() and not any(text in log.read_text() for text in (row["query"][:20], TOKENS[0]))


def test_an_internal_error_is_logged_without_its_message(verifier, row, monkeypatch):
    logged = []
    monkeypatch.setattr(served, "answers", lambda verifier, rows, rates: int(rows[0]["query"]))
    monkeypatch.setattr(served.log, "error", lambda message, *arguments: logged.append(message % arguments))
    assert served._respond(verifier, json.dumps({"dataframe_records": [row]})).status_code == 500
    assert "ValueError" in logged[0] and row["query"][:20] not in logged[0]


@pytest.mark.parametrize("tokens", ["", f"{TOKENS[0]} short"])
def test_it_does_not_start_without_good_tokens(inkproof, monkeypatch, tokens):
    monkeypatch.setenv("INKPROOF_TOKENS", tokens)
    assert "INKPROOF_TOKENS" in inkproof("serve", "--model", "unused", status=2)
