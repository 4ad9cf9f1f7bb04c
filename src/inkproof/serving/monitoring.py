"""Write the decision log, and keep the metrics that Prometheus reads. Neither holds an image or a name."""

import json
import threading
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple, TextIO

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from inkproof.calibration.decision import OUTCOMES
from inkproof.calibration.familiarity import FAMILIAR_SHARE
from inkproof.errors import InputError
from inkproof.files import bytes_digest
from inkproof.verifier.verdict import Verdict
from inkproof.verifier.verifier import Verifier

SCORE_BUCKETS = (0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)
TIME_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_LOGGED = ("decision", "code", "score", "thresholds", "calibration", "references")  # a reason may hold a name


class Caller(NamedTuple):
    """The request that a decision belongs to."""

    request_id: str
    token: str  # the start of its SHA-256


class Monitor:
    """The record of a service's requests and decisions."""

    def __init__(self, decision_log: TextIO) -> None:
        self._log, self._lock, self._registry = decision_log, threading.Lock(), CollectorRegistry()
        own: dict[str, Any] = {"namespace": "inkproof", "registry": self._registry}
        gauge = partial(Gauge, namespace="inkproof", registry=self._registry)
        ProcessCollector(registry=self._registry)
        self.seconds = Histogram("request_seconds", "Time to answer.", ["route", "status"], buckets=TIME_BUCKETS, **own)
        self._verdicts = Counter("verdicts", "Verdicts.", ["decision", "code", "calibration"], **own)
        self._refusals = Counter("refusals", "Queries that got an error and no verdict.", ["code"], **own)
        self._scores = Histogram("score", "The verdicts' scores.", buckets=SCORE_BUCKETS, **own)
        self._model = gauge("model_info", "The model that is served.", ["model"])
        self._unfamiliar = gauge("validation_unfamiliar_share", "The share of signers that is unfamiliar by design.")
        self._passed = gauge("validation_genuine_passed", "The share of genuine ones that passed.", ["references"])
        self._median = gauge("validation_genuine_median_score", "The median score of genuine ones.", ["references"])
        for decision, code in zip(OUTCOMES, ("match", "uncertain", "mismatch"), strict=True):
            self._verdicts.labels(decision, code, "own")  # so that an alert sees a share of 0, and not nothing

    def record(
        self, caller: Caller, model: str, query: bytes, references: list[bytes], outcome: Verdict | InputError
    ) -> None:
        """Log and count one verdict or refusal."""
        line: dict[str, Any] = {
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            **caller._asdict(),
            "model": model,
        }
        hashes = {"query_sha256": bytes_digest(query), "reference_sha256": list(map(bytes_digest, references))}
        line |= {key: getattr(outcome, key, None) for key in _LOGGED} | hashes
        with self._lock:
            print(json.dumps(line), file=self._log, flush=True)
        if isinstance(outcome, Verdict):
            self._verdicts.labels(outcome.decision, outcome.code, outcome.calibration).inc()
            self._scores.observe(outcome.score)
        else:
            self._refusals.labels(outcome.code).inc()

    def exposition(self, verifier: Verifier) -> bytes:
        """Return all metrics in Prometheus's text format, with the served model's validation values."""
        calibration = verifier.model.card.calibration
        for gauge in (self._model, self._passed, self._median):
            gauge.clear()
        self._model.labels(verifier.identity).set(1)
        self._unfamiliar.set(1 - FAMILIAR_SHARE if calibration and calibration.domain else 1)
        for level in calibration.levels if calibration else []:
            if level.genuine_passed is not None and level.genuine_median is not None:
                self._passed.labels(level.references).set(level.genuine_passed)
                self._median.labels(level.references).set(level.genuine_median)
        return generate_latest(self._registry)
