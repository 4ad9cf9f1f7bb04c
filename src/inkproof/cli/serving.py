"""The command that runs the HTTP service."""

import logging
import os
import re
import threading
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option, Typer

from inkproof.cli.options import RATE, MaxFar, MaxFrr, Model, load_verifier
from inkproof.errors import InputError
from inkproof.files import keep_out_of_git

log = logging.getLogger(__name__)
app = Typer()

MIN_TOKEN_LENGTH = 24
SHUTDOWN_SECONDS = 15  # for the requests under way, within Kubernetes's 30


@app.command(
    rich_help_panel="Verifying", epilog="Example: inkproof serve --model models:/inkproof-bank@champion --follow"
)
def serve(
    model: Model = None,
    max_far: MaxFar = RATE,
    max_frr: MaxFrr = RATE,
    host: str = "127.0.0.1",
    port: int = 8080,
    enrolments: Annotated[Path | None, Option(metavar="FOLDER", help="Keep enrolments by id here.")] = None,
    follow: Annotated[bool, Option("--follow", help="Switch models whenever --model's alias moves.")] = False,
    follow_seconds: Annotated[float, Option(min=0.1, help="How often to ask the registry.")] = 10,
    decision_log: Annotated[Path | None, Option(metavar="FILE", help="Append it here, not to standard output.")] = None,
) -> None:
    """Answer over HTTP, to holders of INKPROOF_TOKENS."""
    tokens, write_tokens = (os.environ.get(name, "").split() for name in ("INKPROOF_TOKENS", "INKPROOF_WRITE_TOKENS"))
    if min(map(len, tokens + write_tokens), default=0) < MIN_TOKEN_LENGTH:
        raise InputError(f"set INKPROOF_TOKENS to one or more secrets of at least {MIN_TOKEN_LENGTH} characters")
    if follow and not re.fullmatch(r"models:/[^@]+@[^@]+", model or ""):
        raise BadParameter("--follow needs an alias as --model, such as models:/inkproof-NAME@champion")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "inkproof")
    verifier = (load := partial(load_verifier, model, max_far, max_frr, cache))()
    import uvicorn

    from inkproof.serving.enrolment_store import EnrolmentStore
    from inkproof.serving.server import application

    with ExitStack() as stack:
        if decision_log:
            keep_out_of_git(decision_log)
        lines = stack.enter_context(decision_log.open("a", encoding="utf-8")) if decision_log else None
        service = application(verifier, tokens, write_tokens, EnrolmentStore(enrolments) if enrolments else None, lines)
        log.info("Serving model %s", verifier.identity)
        if follow:
            from inkproof.registry import following

            use = partial(setattr, service.state.service, "verifier")
            arguments = model, verifier.identity, follow_seconds, load, use
            threading.Thread(target=following.follow, args=arguments, daemon=True).start()
        del verifier  # so that it is freed once another takes its place
        # The access log would hold whatever callers put in a URL.
        uvicorn.run(service, host=host, port=port, access_log=False, timeout_graceful_shutdown=SHUTDOWN_SECONDS)
