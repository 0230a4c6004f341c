"""Work on many photos with every core. Threads suffice: Pillow, OpenCV and hashlib release the GIL."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from edgeleaf.console import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 8  # each may hold one full-size photo
BATCH = 512  # results that may wait in memory
ROWS_AT_ONCE = 64


def map_on_all_cores(
    work: Callable[[Item], Result], items: Sequence[Item], description: str
) -> Generator[Result, None, None]:
    """`work` of each item, in order, under a progress bar."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with ThreadPoolExecutor(min(cores, MAX_THREADS)) as pool, progress(description, len(items)) as advance:
        for start in range(0, len(items), BATCH):
            for result in pool.map(work, items[start : start + BATCH]):
                advance(1)
                yield result


def map_in_batches(
    work: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, description: str
) -> np.ndarray:
    """`work(rows)`, done in batches that are small enough to stay in the processor's cache."""
    batches = [rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE)] or [rows]
    return np.concatenate(list(map_on_all_cores(work, batches, description)))
