"""Copies of one photo: the same bytes, or re-saved, resized, turned by right angles or mirrored."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeleaf.data.links import linked_sets, same_key
from edgeleaf.data.neighbours import Vectors, distinct_pairs, nearest, unit_rows
from edgeleaf.data.parallel import map_in_batches
from edgeleaf.data.scan import GREY_SIZE, Scan

SUSPECTS = 12  # for each photo; a larger set of copies is joined through its members
SIGNATURE_DISTANCE = 0.25
# A copy is dropped from training, so it must agree everywhere. Levels are out of 255.
COLOUR_DIFFERENCE = 4.0  # mean, between the colour thumbnails
LOCAL_DIFFERENCE = 24  # at any one pixel of either thumbnail: one more lesion makes another photo
DETAIL_CORRELATION = 0.85

_FREQUENCIES = np.arange(8)
_COSINES = np.cos(np.pi * np.outer(_FREQUENCIES, np.arange(GREY_SIZE) + 0.5) / GREY_SIZE).astype(np.float32)


def find_copies(scan: Scan) -> list[list[int]]:
    """The sets of photos that are copies of each other."""
    readable = scan.readable()
    identical = [
        (readable[one], readable[other]) for one, other in same_key(scan.digests[n] for n in readable)
    ]
    repeats = {other for _, other in identical}
    distinct = np.array([number for number in readable if number not in repeats], dtype=np.int64)
    if len(distinct) < 2:
        return linked_sets(identical)
    grey = scan.thumbnails["grey"]
    signatures = map_in_batches(lambda numbers: _signatures(grey[numbers]), distinct, "Comparing photos")
    near = nearest(signatures, signatures, SUSPECTS, checks=64, within=SIGNATURE_DISTANCE)
    suspects = distinct[distinct_pairs(near)]

    def confirm(pairs: NDArray[np.int64]) -> NDArray[np.bool_]:
        return _are_copies(scan.thumbnails[pairs[:, 0]], scan.thumbnails[pairs[:, 1]])

    return linked_sets([*identical, *suspects[map_in_batches(confirm, suspects, "Checking copies")].tolist()])


def _signatures(grey: NDArray[np.uint8]) -> Vectors:
    """Sizes of the low cosine frequencies. Mirroring changes only their signs, and a quarter turn swaps axes."""
    sizes = np.abs(_COSINES @ grey.astype(np.float32) @ _COSINES.T) * np.add.outer(_FREQUENCIES, _FREQUENCIES)
    swapped = sizes.transpose(0, 2, 1)
    ordered = np.triu(np.maximum(sizes, swapped)) + np.tril(np.minimum(sizes, swapped), -1)
    return unit_rows(ordered.reshape(len(grey), _FREQUENCIES.size**2))


def _turned(images: np.ndarray, turn: int) -> np.ndarray:
    """One of the eight ways to turn and mirror a batch `(B, H, W, ...)`."""
    return np.rot90(images[:, ::-1] if turn >= 4 else images, turn % 4, axes=(1, 2))


def _are_copies(ones: NDArray[np.void], others: NDArray[np.void]) -> NDArray[np.bool_]:
    confirmed = np.zeros(len(ones), bool)
    colours = ones["colour"].astype(np.int16)
    for turn in range(8):
        difference = np.abs(colours - _turned(others["colour"], turn))
        is_close = difference.mean(axis=(1, 2, 3)) <= COLOUR_DIFFERENCE
        for pair in np.flatnonzero(is_close & ~confirmed):
            other = np.ascontiguousarray(_turned(others["grey"][pair : pair + 1], turn)[0])
            is_even = difference[pair].max() <= LOCAL_DIFFERENCE
            confirmed[pair] = is_even and _share_detail(ones["grey"][pair], other)
    return confirmed


def _share_detail(one: NDArray[np.uint8], other: NDArray[np.uint8]) -> bool:
    if cv2.absdiff(one, other).max() > LOCAL_DIFFERENCE:
        return False
    first, second = (unit_rows(cv2.Laplacian(grey, cv2.CV_32F, ksize=3).ravel()) for grey in (one, other))
    return bool(first @ second >= DETAIL_CORRELATION)
