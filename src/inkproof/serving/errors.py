"""Give every answer a request id, and every error a code."""

import logging
import re
import time
import traceback
import uuid
from collections.abc import Mapping

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.routing import Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from inkproof.errors import InputError
from inkproof.serving.enrolment_store import NotFound
from inkproof.serving.monitoring import Monitor

log = logging.getLogger(__name__)

# By status. An error of 422 has the code of its cause instead, such as `unsigned`.
CODES = {
    400: "malformed",
    401: "unauthenticated",
    403: "forbidden",
    404: "not_found",
    405: "wrong_method",
    408: "timeout",
    413: "too_large",
    422: "invalid",
    500: "internal",
    503: "unavailable",
}


def install(app: FastAPI, monitor: Monitor) -> None:
    """Add the error handlers, and the middleware that times each request."""
    for kind in (HTTPException, InputError, ValidationError, RequestValidationError):
        app.add_exception_handler(kind, _refusal)
    app.add_middleware(_observed, monitor)


async def _refusal(request: Request, error: Exception) -> JSONResponse:
    match error:
        case HTTPException(status_code=405):  # Starlette names the methods of only one route with this path
            routes = [route for route in request.app.routes if route.matches(request.scope)[0] != Match.NONE]
            return _error(405, error.detail, headers={"Allow": ", ".join(m for route in routes for m in route.methods)})
        case HTTPException():
            return _error(error.status_code, error.detail, headers=error.headers)
        case ValidationError() | RequestValidationError():
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"])) or "the body"
            if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
                return _error(422, f"{place}: {cause}", cause.code)
            return _error(400, f"{place}: {fault['msg']}")
    assert isinstance(error, InputError)
    return _error(404 if isinstance(error, NotFound) else 422, str(error), error.code)


def _error(status: int, text: str, code: str = "", headers: Mapping[str, str] | None = None) -> JSONResponse:
    text = text.encode(errors="replace").decode()  # it may quote half of a surrogate pair
    return JSONResponse({"error": text, "code": code or CODES[status]}, status, headers)


def _observed(app: ASGIApp, monitor: Monitor) -> ASGIApp:
    async def observe(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        given, started = Headers(scope=scope).get("x-request-id", ""), time.monotonic()
        request_id = given if re.fullmatch(r"[!-~]{1,128}", given) else str(uuid.uuid4())
        scope.setdefault("state", {})["request_id"] = request_id

        async def stamped(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Request-ID"] = request_id
                route = getattr(scope.get("route"), "name", "none")  # the path itself may hold an id
                monitor.seconds.labels(route, message["status"]).observe(seconds := time.monotonic() - started)
                if route not in ("health", "ready", "metrics"):
                    log.info("%s: %d in %.0f ms", route, message["status"], 1000 * seconds)
            await send(message)

        try:
            await app(scope, receive, stamped)
        except Exception as error:  # its message may quote the request
            log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            await _error(500, "internal error")(scope, receive, stamped)

    return observe
