"""What each of our programs sets up first, and a library must not."""

import logging
import os
import sys

ENVIRONMENT = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # the default holds up training for minutes when the server is down
    "MLFLOW_LOGGING_LEVEL": "WARNING",
}

naming_people = logging.getLogger("inkproof.names")  # for messages that hold scans' paths


def set_up() -> None:
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    log = logging.getLogger("inkproof")
    log.handlers, log.propagate = [logging.StreamHandler(sys.stdout)], False
    log.setLevel(logging.INFO)
