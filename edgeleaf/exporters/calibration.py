"""Choose the range of values that each int8 activation covers."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from edgeleaf.imaging import Pixels

Range = tuple[float, float]
Ranges = dict[str, Range]
Probe = Callable[[Pixels], Mapping[str, NDArray[np.float32]]]  # one photo -> every activation, by name

BINS = 1024


def full_ranges(probe: Probe, photos: Pixels) -> Ranges:
    """From the lowest value seen to the highest, and always through zero."""
    ranges: Ranges = {}
    for photo in photos:
        for name, values in probe(photo).items():
            low, high = ranges.get(name, (0.0, 1e-6))
            ranges[name] = (min(low, float(values.min())), max(high, float(values.max())))
    return ranges


def clipped_ranges(probe: Probe, photos: Pixels, full: Ranges | None = None) -> Ranges:
    """The ranges with the least squared error: rare extremes are clipped, for finer steps elsewhere."""
    full = full or full_ranges(probe, photos)
    counts = {name: np.zeros(BINS) for name in full}
    for photo in photos:
        for name, values in probe(photo).items():
            low, high = full[name]
            bins = ((values.ravel() - low) * ((BINS - 1) / (high - low)) + 0.5).astype(np.intp)
            counts[name] += np.bincount(bins, minlength=BINS)
    return {name: _least_error(counts[name], *full[name]) for name in full}


def reclipped(full: Ranges, clipped: Ranges, strength: float) -> Ranges:
    """Strength 0 gives the full ranges, 1 the clipped ones, and 2 clips by as much again."""

    def end(whole: float, cut: float) -> float:
        return whole * (cut / whole) ** strength if whole else 0.0

    return {
        name: (end(low, clipped[name][0]), end(high, clipped[name][1])) for name, (low, high) in full.items()
    }


def logit_shift(reference: NDArray[np.float32], scores: NDArray[np.float32]) -> tuple[float, ...]:
    """What to add to each logit so that, on average, `scores` (B, N) lean no other way than `reference`.

    Pooling averages int8's random error away. Most of what is left is the same for every photo.
    """
    tiny = np.finfo(np.float32).tiny
    gap = (np.log(np.fmax(reference, tiny)) - np.log(np.fmax(scores, tiny))).mean(axis=0)
    return tuple((gap - gap.mean()).tolist())


def _least_error(counts: NDArray[np.float64], low: float, high: float) -> Range:
    values = np.linspace(low, high, BINS)
    shares = np.geomspace(1, 1 / 16, 48)
    lows, highs = low * shares, high * shares
    below = np.maximum(lows[:, None] - values, 0) ** 2 @ counts
    above = np.maximum(values - highs[:, None], 0) ** 2 @ counts
    rounded = counts[np.abs(values) > (high - low) / BINS].sum()  # zero itself is always exact
    rounding = ((highs[None, :] - lows[:, None]) / 255) ** 2 / 12 * rounded
    error = below[:, None] + above[None, :] + rounding  # (lows, highs)
    best_low, best_high = np.unravel_index(error.argmin(), error.shape)
    return float(lows[best_low]), float(highs[best_high])
