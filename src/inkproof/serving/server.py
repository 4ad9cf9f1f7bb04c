"""Verdicts over HTTP, for callers who hold a token. Nothing that a caller sends is logged."""

import asyncio
import hmac
import logging
import time
import traceback
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from inkproof.errors import InputError
from inkproof.serving.rows import answers
from inkproof.verifier.verifier import Verifier

log = logging.getLogger(__name__)

MAX_BODY_BYTES, MAX_ROWS = 64 << 20, 1000
# Further requests wait unread, so memory stays bounded.
AT_ONCE = 4


class Invocation(BaseModel):
    """The form that `mlflow models serve` calls `dataframe_records`."""

    model_config = ConfigDict(extra="forbid")
    dataframe_records: list[dict[str, Any]] = Field(max_length=MAX_ROWS)
    params: dict[Literal["max_far", "max_frr"], float] = {}


def application(verifier: Verifier, tokens: list[str]) -> Starlette:
    """Build the service."""
    places = asyncio.Semaphore(AT_ONCE)

    async def health(request: Request) -> Response:
        return JSONResponse({"model": verifier.identity})

    async def invoke(request: Request) -> Response:
        started = time.monotonic()
        if _is_authorised(request, tokens):
            async with places:
                response = await asyncio.to_thread(_respond, verifier, await request.body())
        else:
            response = JSONResponse(
                {"error": "send `Authorization: Bearer TOKEN`"}, 401, {"WWW-Authenticate": "Bearer"}
            )
        log.info("%d in %.0f ms", response.status_code, 1000 * (time.monotonic() - started))
        return response

    routes = [Route("/health", health), Route("/invocations", invoke, methods=["POST"])]
    return Starlette(routes=routes, middleware=[Middleware(RequestBodyLimitMiddleware, MAX_BODY_BYTES)])


def _is_authorised(request: Request, tokens: list[str]) -> bool:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and any(hmac.compare_digest(given.encode(), each.encode()) for each in tokens)


def _respond(verifier: Verifier, body: bytes) -> Response:
    try:
        invocation = Invocation.model_validate_json(body)
        rates = {str(name): rate for name, rate in invocation.params.items()}
        return JSONResponse({"predictions": answers(verifier, invocation.dataframe_records, rates)})
    except ValidationError as error:
        fault = error.errors()[0]
        return JSONResponse({"error": f"{'.'.join(map(str, fault['loc'])) or 'the body'}: {fault['msg']}"}, 400)
    except InputError as error:
        return JSONResponse({"error": str(error)}, 400)
    except Exception as error:  # its message may quote the request
        log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
        return JSONResponse({"error": "internal error"}, 500)
