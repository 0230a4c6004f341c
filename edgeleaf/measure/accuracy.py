"""How often a model is right, and how far its confidence can be trusted."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Probabilities = NDArray[np.floating]  # (photos, classes); a row may sum to less than 1
Targets = NDArray[np.int64]

Z_95 = 1.959964
CALIBRATION_BINS = 15
SMALLEST_PROBABILITY = 1e-7  # keeps the log loss finite when a file rounds a score to 0


def wilson_interval(correct: int, total: int) -> tuple[float, float]:
    """The 95% interval of an accuracy, as shares of 1. It stays honest at 100% and on few photos."""
    if total == 0:
        return 0.0, 1.0
    centre = (correct + Z_95**2 / 2) / (total + Z_95**2)
    spread = Z_95 * (correct * (total - correct) / total + Z_95**2 / 4) ** 0.5 / (total + Z_95**2)
    return max(0.0, min(centre - spread, correct / total)), min(1.0, max(centre + spread, correct / total))


def top1(probabilities: Probabilities, targets: Targets) -> float:
    return float((probabilities.argmax(axis=1) == targets).mean())


def score(probabilities: Probabilities, targets: Targets, labels: list[str]) -> dict[str, Any]:
    """Every accuracy figure of one model. In `confusion`, rows are true classes."""
    classes = len(labels)
    guesses = probabilities.argmax(axis=1)
    confusion = np.bincount(targets * classes + guesses, minlength=classes**2).reshape(classes, classes)
    right, photos, guessed = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    f1 = 2 * right / np.maximum(photos + guessed, 1)
    of_truth = probabilities[np.arange(len(targets)), targets].astype(np.float64)
    return {
        "accuracy": top1(probabilities, targets),
        "accuracy_interval": list(wilson_interval(int(right.sum()), len(targets))),
        "macro_f1": float(f1[photos > 0].mean()),
        "log_loss": float(-np.log(np.clip(of_truth, SMALLEST_PROBABILITY, 1)).mean()),
        "calibration_error": calibration_error(probabilities, targets),
        "per_class": {
            label: {
                "photos": int(photos[number]),
                "precision": _share(right[number], guessed[number]),
                "recall": _share(right[number], photos[number]),
                "f1": float(f1[number]) if photos[number] else None,
            }
            for number, label in enumerate(labels)
        },
        "confusion": confusion.tolist(),
    }


def calibration_error(probabilities: Probabilities, targets: Targets) -> float:
    """The mean gap between confidence and accuracy, over equal-width bins of confidence."""
    confidence = probabilities.max(axis=1).astype(np.float64)
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    gaps = np.bincount(bins, weights=confidence - (probabilities.argmax(axis=1) == targets))
    return float(np.abs(gaps).sum() / len(targets))


def answered(probabilities: Probabilities, targets: Targets, threshold: float) -> dict[str, Any]:
    """The share of photos that are not `unsure` at a threshold, and the accuracy on those."""
    sure = probabilities.max(axis=1) >= threshold
    right = probabilities.argmax(axis=1) == targets
    return {
        "threshold": threshold,
        "answered": float(sure.mean()),
        "accuracy": _share(right[sure].sum(), sure.sum()),
    }


def answered_curve(probabilities: Probabilities, targets: Targets) -> list[dict[str, Any]]:
    """`answered` at thresholds that turn away 0%, 2.5%, 5% ... of the photos."""
    thresholds = np.quantile(probabilities.max(axis=1), np.arange(0, 0.9, 0.025), method="lower")
    return [answered(probabilities, targets, threshold) for threshold in np.unique(thresholds).tolist()]


def _share(part: np.integer, whole: np.integer) -> float | None:
    return float(part / whole) if whole else None
