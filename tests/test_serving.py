"""The champion behind `mlflow models serve`, over real HTTP."""

import base64
import json
import socket
import sys
import urllib.request

import pytest

from benchmarks.server import serving
from tests.helpers import shell

CHAMPION = "models:/inkproof-demo@champion"


@pytest.fixture(scope="module")
def post(studio):
    with serving(studio, "mlflow", "models", "serve", "-m", CHAMPION, "--env-manager", "local") as address:

        def send(**body):
            headers = {"Content-Type": "application/json"}
            request = urllib.request.Request(f"{address}/invocations", json.dumps(body).encode(), headers)
            with urllib.request.urlopen(request) as response:
                return json.load(response, parse_constant=pytest.fail)["predictions"]

        yield send


@pytest.fixture(scope="module")
def files(scans):
    return [path.read_bytes() for path in sorted(scans.glob("writer-00000/*/*"))]


def text(data):
    return base64.b64encode(data).decode()


def test_the_server_gives_the_verifiers_verdicts(post, verifier, files):
    query, references = files[0], files[2:]
    enrolment = verifier.enrol(references)
    given = [text(references[0]), [text(one) for one in references], text(enrolment.to_bytes()), text(query)]
    expected = [verifier.verify(query, each) for each in (references[0], references, enrolment, query)]
    answers = post(dataframe_records=[{"reference": each, "query": text(query)} for each in given])
    for answer, verdict in zip(answers, expected, strict=True):
        for key in ("decision", "code", "reason", "box", "model"):
            assert answer[key] == getattr(verdict, key)
        numbers = [answer[key] for key in ("score", "probability", "genuine_threshold", "forged_threshold")]
        assert numbers == pytest.approx([verdict.score, verdict.probability, *verdict.thresholds.values()], abs=1e-5)
        assert (answer["threshold"], answer["error"]) == (verifier.model.card.thresholds.equal_error, "")


def test_every_request_format_and_other_rates(post, files):
    row = {"reference": text(files[2]), "query": base64.encodebytes(files[3]).decode()}  # as `base64` wraps it
    [expected] = post(dataframe_records=[row])
    assert post(dataframe_split={"columns": list(row), "data": [list(row.values())]}) == [expected]
    assert post(inputs=[row]) == [expected] and not expected["error"]
    assert post(inputs=row) == [expected]
    assert post(dataframe_records=[row | {"box": [0, 0, 1, 1], "page": 1}, row]) == [expected] * 2
    assert post(dataframe_records=[row | {"query": f"data:image/jpeg;base64,{text(files[3])}"}]) == [expected]
    row["reference"] = list(map(text, files[3:]))  # alone, one is on the fringe, where no rate lets it pass
    [usual], [lax] = (post(dataframe_records=[row], params={"max_far": rate}) for rate in (0.01, 0.3))
    assert lax["genuine_threshold"] < usual["genuine_threshold"]


def test_a_path_or_url_is_never_opened_and_a_bad_cell_fails_alone(post, files, scans):
    path, good = str(scans / "writer-00000/genuine/00.jpg"), {"reference": text(files[2]), "query": text(files[3])}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/scan.jpg"
        cells = [
            path,
            [path],
            f"file://{path}",
            url,
            text(path.encode()),
            text(files[0][:900]),
            None,
            7,
            {"a": 1},
            [],
            [[], "a"],
        ]
        rows = [good | {side: cell} for side in good for cell in cells]
        *bad, last = post(dataframe_records=[*rows, good | {"box": "wide"}, good | {"page": 4}, good])
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert all(row["error"] and row["code"] and row["score"] is row["decision"] is None for row in bad)
    assert last["score"] and not last["error"]


def test_the_alias_loads_in_python_as_a_verifier_and_as_a_pyfunc(studio, scans, verifier):
    reference, query = (str(scans / f"writer-00000/genuine/0{n}.jpg") for n in (0, 1))
    program = f"""
import mlflow, pandas, pathlib
from inkproof import Verifier
row = {{"reference": [pathlib.Path({reference!r}).read_bytes()], "query": [pathlib.Path({query!r}).read_bytes()]}}
first = Verifier.load({CHAMPION!r}).verify({query!r}, {reference!r}).score
print("scores", first, mlflow.pyfunc.load_model({CHAMPION!r}).predict(pandas.DataFrame(row)).score[0], "scores")
"""
    scores = map(float, shell(studio, sys.executable, "-c", program).split("scores")[1].split())
    assert list(scores) == pytest.approx([verifier.verify(query, reference).score] * 2, abs=1e-6)


def test_a_missing_registry_or_alias_is_explained(studio, tmp_path):
    command = ["inkproof", "verify", "--reference", "a.png", "b.png", "--model"]
    assert "no registry here" in shell(tmp_path, *command, CHAMPION, status=2) and not list(tmp_path.iterdir())
    assert "inkproof-demo@best" in shell(studio, *command, "models:/inkproof-demo@best", status=2)
