"""Work on many images, on all cores."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, pairwise

import cv2
import torch
from tqdm import tqdm

from inkproof.allocator import keep_a_little_freed_memory

WORKERS = min(os.cpu_count() or 1, 8)  # a pod sees all of its node's cores
WORTH_PROCESSES = 1000  # items: processes take a second to start, and threads spend a third of theirs on the GIL
ITEMS_A_TASK, ITEMS_A_ROUND = 16, 512


def on_all_cores[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], title: str, threads: bool = False
) -> Iterator[Result]:
    """Map `work` over the items in parallel, and yield the results in order.

    It runs at most two rounds ahead of the caller. `work` must be picklable, unless it runs in `threads`.
    """
    with _pool(threads or len(items) < WORTH_PROCESSES) as pool:
        starts = range(0, len(items), ITEMS_A_ROUND)
        rounds = (pool.map(work, items[at : at + ITEMS_A_ROUND], chunksize=ITEMS_A_TASK) for at in starts)
        results = chain.from_iterable(current for current, _ in pairwise(chain(rounds, [iter(())])))
        yield from tqdm(results, title, len(items), disable=None)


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
