"""Nearest neighbours without comparing all pairs."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeleaf.data.parallel import map_on_all_cores

Vectors = NDArray[np.float32]
Pairs = NDArray[np.int64]  # (pairs, 2)

_KD_FOREST: dict[str, Any] = {"algorithm": 1, "trees": 4}
_EXHAUSTIVE: dict[str, Any] = {"algorithm": 0}
_FOREST_FROM = 2000  # vectors; among a few, the forest saves nothing and can run out of branches
_QUERIES_AT_ONCE = 512


def unit_rows(vectors: np.ndarray) -> Vectors:
    return (vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)).astype(np.float32)


def nearest(queries: Vectors, known: Vectors, count: int, *, checks: int, within: float = np.inf) -> Pairs:
    """Pairs of a query and each of its `count` nearest known vectors, after looking at `checks` of them."""
    cv2.setRNGSeed(1)  # the trees are random, and the splits must not be
    index = cv2.flann.Index(known, _KD_FOREST if len(known) >= _FOREST_FROM else _EXHAUSTIVE)

    def search(start: int) -> Pairs:
        part = queries[start : start + _QUERIES_AT_ONCE]
        found, squares = index.knnSearch(part, min(count, len(known)), params={"checks": checks})
        rows, columns = np.nonzero(squares <= within**2)
        return np.stack([start + rows, found[rows, columns]], axis=1)

    starts = range(0, len(queries), _QUERIES_AT_ONCE)
    return np.concatenate(list(map_on_all_cores(search, starts, "Comparing photos")))


def distinct_pairs(pairs: Pairs) -> Pairs:
    """Each pair once, and no photo paired with itself."""
    return np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)
