"""Real servers on loopback, for benchmarks and tests."""

import os
import socket
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def answers(url: str) -> bool:
    with suppress(OSError), urllib.request.urlopen(url, timeout=5):
        return True
    return False


def kill(process: psutil.Popen) -> None:
    with suppress(psutil.NoSuchProcess):
        for each in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


@contextmanager
def running(command: Sequence[str], is_ready: Callable[[], bool], **options: Any) -> Iterator[psutil.Popen]:
    server = psutil.Popen(command, **options)
    try:
        deadline = time.monotonic() + 120
        while not is_ready():
            assert server.poll() is None and time.monotonic() < deadline, f"{command[0]} did not start"
            time.sleep(0.3)
        yield server
    finally:
        kill(server)


@contextmanager
def serving(folder: Path, *command: str, **environment: str) -> Iterator[str]:
    """Start a command that takes --host and --port and answers /health, and yield its address."""
    port = free_port()
    address, words = f"http://127.0.0.1:{port}", [*command, "--host", "127.0.0.1", "--port", str(port)]
    with running(words, lambda: answers(f"{address}/health"), cwd=folder, env=os.environ | environment):
        yield address


@contextmanager
def stalled_upload(address: str, token: str, size: int = 1 << 20) -> Iterator[socket.socket]:
    """Start a request, and send only the first byte of its body."""
    head = f"POST /v1/verify HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {token}\r\nContent-Length: {size}"
    with socket.create_connection(("127.0.0.1", urlsplit(address).port)) as connection:
        connection.sendall(f"{head}\r\n\r\n{{".encode())
        yield connection
