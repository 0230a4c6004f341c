"""Work on many photos with every core."""

import signal
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from edgeleaf.console import progress
from edgeleaf.cores import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 8  # each may hold one full-size photo
WAITING = 64  # results that may wait in memory
IDLE_SECONDS = 10  # after which a worker whose parent was killed ends itself
ROWS_AT_ONCE = 64


def map_on_all_cores(
    work: Callable[[Item], Result], items: Sequence[Item], description: str, *, in_processes: bool = False
) -> Generator[Result, None, None]:
    """`work` of each item, in order, under a progress bar.

    Threads suit work that spends its time in a few long calls. Many short ones would queue for the GIL:
    for those, `in_processes` is worth the half second that it takes to start.
    """
    workers = min(usable_cores(), MAX_THREADS)
    pool = _processes(workers) if in_processes and workers > 1 else ThreadPoolExecutor(workers)
    waiting: deque[Future[Result]] = deque()
    try:
        with progress(description, len(items)) as advance:
            for item in items:
                waiting.append(pool.submit(work, item))
                if len(waiting) > WAITING:
                    yield waiting.popleft().result()
                    advance(1)
            while waiting:
                yield waiting.popleft().result()
                advance(1)
    finally:
        for future in waiting:
            future.cancel()
        pool.shutdown()


def _processes(workers: int) -> Executor:
    # Unlike multiprocessing, loky neither forks a threaded process nor runs the caller's script again.
    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        workers,
        timeout=IDLE_SECONDS,
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),  # Ctrl-C is for the parent to report
        env=dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"),
    )


def map_in_batches(
    work: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, description: str
) -> np.ndarray:
    """`work(rows)`, done in batches that are small enough to stay in the processor's cache."""
    batches = [rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE)] or [rows]
    return np.concatenate(list(map_on_all_cores(work, batches, description)))
