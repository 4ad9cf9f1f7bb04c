"""Work on many images, on all cores."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from operator import length_hint

import cv2
import torch
from tqdm import tqdm

from inkproof.allocator import keep_a_little_freed_memory
from inkproof.process import usable_cores

WORKERS = min(usable_cores(), 8)
WORTH_PROCESSES = 1000  # items: processes take a second to start, and threads spend a third of theirs on the GIL
ITEMS_A_TASK, TASKS_AHEAD = 16, 8 * WORKERS


def on_all_cores[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], title: str, threads: bool = False, total: int = 0
) -> Iterator[Result]:
    """Map `work` over the items in parallel, a little ahead of the caller, and yield the results in order.

    `work` must be picklable, unless it runs in `threads`. The `total` is for items that have no length.
    """
    total = length_hint(items, total)
    with _pool(threads or total < WORTH_PROCESSES) as pool:
        yield from tqdm(
            pool.map(work, items, chunksize=ITEMS_A_TASK, buffersize=TASKS_AHEAD), title, total, disable=None
        )


@contextmanager
def _pool(of_threads: bool) -> Iterator[Executor]:
    threads = torch.get_num_threads()
    try:
        with (
            ThreadPoolExecutor(WORKERS, initializer=_use_one_core)
            if of_threads
            else ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn"), _start_worker)
        ) as pool:
            yield pool
    finally:
        torch.set_num_threads(threads)  # a worker thread's setting would also hold for later threads


def _use_one_core() -> None:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)


def _start_worker() -> None:
    _use_one_core()
    keep_a_little_freed_memory()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Exit when the parent does, since a killed parent cannot stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
