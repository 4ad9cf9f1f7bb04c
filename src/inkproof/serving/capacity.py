"""Bound what requests may take, so that a slow client holds no worker and an overload is refused at once."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import torch
from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

MAX_BODY_BYTES, MAX_BUFFERED_BYTES = 64 << 20, 512 << 20  # of one request, and of all together
IDLE_SECONDS, UPLOAD_SECONDS = 10.0, 120.0  # without a byte, and for a whole body
MAX_WAITING = 64
MAX_WORKERS = 4  # each may hold a 64-megapixel image


class Capacity:
    """The workers, and the memory for bodies. Only the event loop's thread changes the counts."""

    def __init__(self) -> None:
        self._cores = torch.get_num_threads()
        self._workers = min(MAX_WORKERS, max(2, self._cores))
        self._pool, self._jobs, self._buffered = ThreadPoolExecutor(self._workers), 0, 0

    @asynccontextmanager
    async def body(self, request: Request) -> AsyncIterator[bytes]:
        """Receive a whole body, and count its memory until the context ends."""
        self._check_queue()
        declared, deadline = request.headers.get("content-length", ""), time.monotonic() + UPLOAD_SECONDS
        received, size, chunks = bytearray(), 0, request.stream()
        try:
            while True:
                if max(size, int(declared) if declared.isdecimal() else 0) > MAX_BODY_BYTES:
                    raise HTTPException(413, f"the body is larger than {MAX_BODY_BYTES >> 20} MiB")
                if self._buffered > MAX_BUFFERED_BYTES:
                    raise _overloaded()
                try:
                    chunk = await asyncio.wait_for(anext(chunks, None), min(IDLE_SECONDS, deadline - time.monotonic()))
                except TimeoutError, ClientDisconnect:
                    raise HTTPException(408, "the upload stopped", {"Connection": "close"}) from None
                if chunk is None:
                    break
                received += chunk
                size, self._buffered = size + len(chunk), self._buffered + len(chunk)
            body = bytes(received)
            received.clear()
            yield body
        finally:
            self._buffered -= size

    async def run[Result](self, work: Callable[[], Result]) -> Result:
        """Run something on a worker. A lone request gets every core, and several share them."""

        def with_its_share() -> Result:
            torch.set_num_threads(max(1, self._cores // min(max(1, self._jobs), self._workers)))
            return work()

        self._check_queue()
        self._jobs += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, with_its_share)
        finally:
            self._jobs -= 1

    def _check_queue(self) -> None:
        if self._jobs >= self._workers + MAX_WAITING:
            raise _overloaded()


def _overloaded() -> HTTPException:
    return HTTPException(503, "the service is overloaded", {"Retry-After": "1"})
