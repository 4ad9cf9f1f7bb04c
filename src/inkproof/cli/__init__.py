"""The `inkproof` command. A verb's module is imported only when it runs, so that `--help` stays quick."""

import logging
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from inkproof.cli.arguments import parser
from inkproof.errors import InputError

log = logging.getLogger("inkproof")

ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # the default holds up training for minutes when the server is down
    "MLFLOW_LOGGING_LEVEL": "WARNING",
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    log.handlers, log.propagate = [logging.StreamHandler(sys.stdout)], False
    log.setLevel(logging.INFO)
    try:
        module, function = arguments.run.split(".")
        return int(getattr(import_module(f"inkproof.cli.{module}"), function)(arguments) or 0)
    except (InputError, OSError) as error:
        print(f"inkproof: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except Exception:
        traceback.print_exc()
        return 3
