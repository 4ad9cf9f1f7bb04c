"""Start the tests' commands as forks of a process that has imported the libraries, which saves seconds each.

A command still has its own process, arguments, environment, folder and streams, and imports inkproof afresh.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
COMMANDS = ("inkproof", "dvc", "mlflow", "python", "torchrun")


@contextmanager
def on_path() -> Iterator[None]:
    """Put stand-ins for the commands first on PATH, for as long as the context lasts."""
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        for name in COMMANDS if sys.platform == "linux" else ():
            program = "" if name == "python" else Path(sys.executable).with_name(name)
            script = f'#!/bin/sh\nexec "{sys.executable}" -IS "{HERE}/client.py" "{folder}/socket" {program} "$@"\n'
            Path(folder, name).write_text(script)
            Path(folder, name).chmod(0o700)
        command, before = [sys.executable, "-I", HERE / "server.py", folder], os.environ["PATH"]
        with subprocess.Popen(command, stdin=subprocess.PIPE):  # it ends when its input does
            os.environ["PATH"] = os.pathsep.join([folder, before])
            try:
                yield
            finally:
                os.environ["PATH"] = before
