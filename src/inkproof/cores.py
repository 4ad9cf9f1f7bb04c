"""Work on many images, on all cores."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from itertools import chain, pairwise
from typing import TypeVar

import cv2
from tqdm import tqdm

from inkproof.allocator import keep_a_little_freed_memory

WORKERS = min(os.cpu_count() or 1, 8)  # a pod sees all of its node's cores
WORTH_PROCESSES = 1000  # items: processes take a second to start, and threads spend a third of theirs on the GIL
ITEMS_A_TASK, ITEMS_A_ROUND = 16, 512
Item = TypeVar("Item")
Result = TypeVar("Result")


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item], title: str) -> Iterator[Result]:
    """In order, and at most two rounds ahead of the caller. `work` must be picklable."""
    with _pool(len(items)) as pool:
        starts = range(0, len(items), ITEMS_A_ROUND)
        rounds = (pool.map(work, items[at : at + ITEMS_A_ROUND], chunksize=ITEMS_A_TASK) for at in starts)
        results = chain.from_iterable(current for current, _ in pairwise(chain(rounds, [iter(())])))
        yield from tqdm(results, title, len(items), disable=None)


def _pool(items: int) -> Executor:
    if items < WORTH_PROCESSES:
        return ThreadPoolExecutor(WORKERS, initializer=cv2.setNumThreads, initargs=(1,))
    return ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn"), _start_worker)


def _start_worker() -> None:
    cv2.setNumThreads(1)
    keep_a_little_freed_memory()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A killed parent cannot stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
