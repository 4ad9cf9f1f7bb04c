"""Set up a process that is one of our own programs. A library must not do this."""

import gc
import logging
import math
import os
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

ENVIRONMENT = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # the default holds up training for minutes when the server is down
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "OMP_WAIT_POLICY": "passive",  # threads that spin make training three times as slow when a core is taken
    "TORCH_DISABLE_NATIVE_JIT": "1",  # or one of inknet's products goes to Triton, which needs a C compiler
}
CPU_LIMIT = Path("/sys/fs/cgroup/cpu.max")

naming_people = logging.getLogger("inkproof.names")  # for messages that hold scans' paths


def usable_cores(limit: Path = CPU_LIMIT) -> int:
    """Return how many cores this process may keep busy. A pod sees all of its node's, whatever its CPU limit."""
    quota, period = limit.read_text().split() if limit.exists() else ("max", "")
    cores = os.process_cpu_count() or 1
    return cores if quota == "max" else min(cores, math.ceil(int(quota) / int(period)))


def set_up() -> None:
    """Set the libraries' environment variables, and send our log to standard output."""
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    if (cores := usable_cores()) != os.process_cpu_count():
        os.environ.setdefault("OMP_NUM_THREADS", str(cores))
    log = logging.getLogger("inkproof")
    log.handlers, log.propagate = [logging.StreamHandler(sys.stdout)], False
    log.setLevel(logging.INFO)


def load(module: str) -> ModuleType:
    """Import a module with the garbage collector off. Sweeping PyTorch and MLflow, then and at exit, takes a second."""
    if module not in sys.modules:
        gc.disable()
        try:
            import_module(module)
        finally:
            gc.freeze()
            gc.enable()
    return sys.modules[module]
