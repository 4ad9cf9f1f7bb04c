"""The HTTP service's routes. Nothing that a caller sends is logged, apart from a request id."""

import hmac
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any, TextIO

from fastapi import Depends, FastAPI, HTTPException, Path, Request, Response, Security
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from inkproof.errors import InputError
from inkproof.files import bytes_digest
from inkproof.imaging.scan import Box, Scan
from inkproof.serving import errors
from inkproof.serving.capacity import Capacity
from inkproof.serving.enrolment_store import EnrolmentStore, NotFound, reference_ids
from inkproof.serving.monitoring import Caller, Monitor
from inkproof.serving.rows import answers
from inkproof.serving.schemas import (
    ID_PATTERN,
    EnrolmentInfo,
    EnrolRequest,
    Error,
    Health,
    Invocation,
    Predictions,
    VerifyRequest,
    VerifyResponse,
    parsed,
    request_body,
)
from inkproof.verifier.accounts import Account
from inkproof.verifier.enrolment import Enrolment
from inkproof.verifier.references import References
from inkproof.verifier.verifier import Verifier

EnrolmentId = Annotated[str, Path(alias="id", pattern=ID_PATTERN)]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Security(HTTPBearer(auto_error=False))]


@dataclass
class Service:
    """The state behind the routes. A request reads `verifier` once, so another thread may replace it at any time."""

    verifier: Verifier
    tokens: Sequence[str]
    write_tokens: Sequence[str]
    enrolments: EnrolmentStore | None
    monitor: Monitor
    capacity: Capacity

    def caller(self, request: Request, bearer: Bearer) -> Caller:
        """Identify the caller by any token, or refuse."""
        if not (bearer and _is_among(bearer.credentials, [*self.tokens, *self.write_tokens])):
            raise HTTPException(401, "send `Authorization: Bearer TOKEN`", {"WWW-Authenticate": "Bearer"})
        return Caller(request.state.request_id, bytes_digest(bearer.credentials.encode())[:12])

    def writer(self, request: Request, bearer: Bearer) -> None:
        """Refuse a caller whose token may not change enrolments."""
        self.caller(request, bearer)
        if not (bearer and _is_among(bearer.credentials, self.write_tokens)):
            raise HTTPException(403, "this needs one of INKPROOF_WRITE_TOKENS")

    @property
    def store(self) -> EnrolmentStore:
        """The stored enrolments, if the service has any."""
        if not self.enrolments:
            raise NotFound("this service keeps no enrolments: start it with --enrolments")
        return self.enrolments

    def verify(self, asked: VerifyRequest, caller: Caller) -> VerifyResponse:
        """Judge a request, and record the verdict or the refusal."""
        rates = asked.model_dump(include={"max_far", "max_frr"}, exclude_none=True)
        verifier, images = replace(self.verifier, **rates), [*asked.reference, *asked.signatory]
        record = partial(self.monitor.record, caller, verifier.identity, asked.query, images)
        try:
            if sum(map(bool, (asked.reference, asked.signatory, asked.enrolment))) != 1:
                raise InputError("give one of reference, signatory and enrolment")
            stored = {name: self.store.get(name, verifier) for name in asked.enrolment}
            images.extend(image for enrolment in stored.values() for image in enrolment.images)
            people: dict[str, References] = {**stored, **{str(n): file for n, file in enumerate(asked.signatory, 1)}}
            references = Account(people, asked.require) if people else asked.reference
            verdict = verifier.verify(_scan(asked.query, asked), references)
        except InputError as error:
            record(error)
            raise
        record(verdict)
        return VerifyResponse(**vars(verdict), id=asked.id)

    async def enrolment_after(self, name: str, action: Callable[..., Enrolment], *arguments: object) -> EnrolmentInfo:
        """Run one of the store's methods on a worker, and describe the enrolment that it returns."""

        def work() -> EnrolmentInfo:
            enrolment = action(name, *arguments, verifier := self.verifier)
            ids = dict(zip(enrolment.image_names, reference_ids(enrolment), strict=True))
            odd = [ids[each] for each in verifier.disagreeing(enrolment) if each in ids]
            return EnrolmentInfo(id=name, references=list(ids.values()), disagreeing=odd)

        return await self.capacity.run(work)


def application(
    verifier: Verifier,
    tokens: Sequence[str],
    write_tokens: Sequence[str] = (),
    enrolments: EnrolmentStore | None = None,
    decision_log: TextIO | None = None,
) -> FastAPI:
    """Build the service. Its `state.service.verifier` can be replaced while it runs."""
    service = Service(verifier, tokens, write_tokens, enrolments, Monitor(decision_log or sys.stdout), Capacity())
    app = FastAPI(
        title="inkproof",
        version=version("inkproof"),
        docs_url=None,  # those pages load scripts from the internet
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        responses={status: {"model": Error} for status in errors.CODES},
    )
    app.state.service = service
    errors.install(app, service.monitor)
    for add_routes in (_add_verifying, _add_enrolments, _add_probes):
        add_routes(app, service)
    return app


def _add_verifying(app: FastAPI, service: Service) -> None:
    @app.post("/v1/verify", openapi_extra=request_body(VerifyRequest))
    async def verify(request: Request, caller: Annotated[Caller, Depends(service.caller)]) -> VerifyResponse:
        """Judge one signature against references, a stored enrolment, or an account's signatories."""
        async with service.capacity.body(request) as body:
            return await service.capacity.run(
                partial(service.verify, await parsed(VerifyRequest, request, body), caller)
            )

    @app.post("/invocations", openapi_extra=request_body(Invocation, as_form=False), response_model=Predictions)
    async def invoke(request: Request, caller: Annotated[Caller, Depends(service.caller)]) -> dict[str, Any]:
        """Judge many rows, as `mlflow models serve` does. A bad row fails alone."""

        def work() -> dict[str, Any]:
            asked, verifier = Invocation.model_validate_json(body), service.verifier
            record = partial(service.monitor.record, caller, verifier.identity)
            return {"predictions": answers(verifier, asked.dataframe_records, dict(asked.params.items()), record)}

        async with service.capacity.body(request) as body:
            return await service.capacity.run(work)


def _add_enrolments(app: FastAPI, service: Service) -> None:
    one, writing = "/v1/enrolments/{id}", [Depends(service.writer)]

    async def upload(name: str, action: Callable[..., Enrolment], request: Request) -> EnrolmentInfo:
        async with service.capacity.body(request) as body:
            asked = await parsed(EnrolRequest, request, body)
            return await service.enrolment_after(name, action, [_scan(file, asked) for file in asked.reference])

    @app.put(one, dependencies=writing, openapi_extra=request_body(EnrolRequest))
    async def put_enrolment(name: EnrolmentId, request: Request) -> EnrolmentInfo:
        """Create an enrolment, or replace it."""
        return await upload(name, service.store.put, request)

    @app.get(one, dependencies=[Depends(service.caller)])
    async def get_enrolment(name: EnrolmentId) -> EnrolmentInfo:
        """List an enrolment's references."""
        return await service.enrolment_after(name, service.store.get)

    @app.delete(one, dependencies=writing, status_code=204)
    async def delete_enrolment(name: EnrolmentId) -> None:
        """Delete an enrolment with its images."""
        await service.capacity.run(partial(service.store.delete, name))

    @app.post(f"{one}/references", dependencies=writing, openapi_extra=request_body(EnrolRequest))
    async def add_references(name: EnrolmentId, request: Request) -> EnrolmentInfo:
        """Add references to an enrolment."""
        return await upload(name, service.store.add, request)

    @app.delete(f"{one}/references/{{reference}}", dependencies=writing)
    async def remove_reference(name: EnrolmentId, reference: str) -> EnrolmentInfo:
        """Remove one reference from an enrolment."""
        return await service.enrolment_after(name, service.store.remove, reference)


def _add_probes(app: FastAPI, service: Service) -> None:
    @app.get("/health")
    async def health() -> Health:
        """Say that the process is alive."""
        return Health(model=service.verifier.identity)

    @app.get("/ready")
    def ready() -> Health:
        """Say that it can answer: its model is loaded, and its folder of enrolments is there."""
        if service.enrolments and not service.enrolments.folder.is_dir():
            raise HTTPException(503, "the folder of enrolments is gone", {"Retry-After": "5"})
        return Health(model=service.verifier.identity)

    @app.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    async def metrics() -> Response:
        """Give the metrics in Prometheus's text format."""
        return Response(service.monitor.exposition(service.verifier), media_type="text/plain; version=0.0.4")


def _is_among(given: str, tokens: Sequence[str]) -> bool:
    return any(hmac.compare_digest(given.encode(), each.encode()) for each in tokens)


def _scan(file: bytes, asked: VerifyRequest | EnrolRequest) -> Scan:
    return Scan(file, Box.parse(asked.box) if asked.box else None, asked.page)
