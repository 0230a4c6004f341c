"""From a detector's raw output to a few boxes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Corners = NDArray[np.float32]  # (N, 4): left, top, right, bottom

MAX_BOXES = 300


@dataclass(frozen=True)
class Box:
    """In shares of the photo's width and height."""

    left: float
    top: float
    width: float
    height: float
    score: float
    label: str


@dataclass(frozen=True)
class Candidates:
    """Everything that a detector proposes for one photo, in pixels of its input."""

    corners: Corners
    scores: NDArray[np.float32]
    classes: NDArray[np.intp]

    @classmethod
    def from_cells(cls, output: NDArray[np.float32]) -> "Candidates":
        """YOLOv8's layout, (4 + classes, cells): centre x, centre y, width, height, then the scores."""
        return cls(corners_of(output[:4].T), output[4:].max(axis=0), output[4:].argmax(axis=0))

    def boxes(
        self, photo: Sequence[float], labels: Sequence[str], least_score: float, max_overlap: float
    ) -> list[Box]:
        """The distinct boxes, best first. `photo` is its left, top, width and height within the input."""
        left, top, width, height = photo
        shares = ((self.corners - [left, top] * 2) / ([width, height] * 2)).clip(0, 1)
        sides = shares[:, 2:] - shares[:, :2]
        waiting = np.flatnonzero((self.scores > least_score) & (areas(self.corners) > 0))
        waiting = waiting[np.argsort(-self.scores[waiting], kind="stable")]
        found: list[Box] = []
        # Suppression ignores the class, so that one leaf never comes back under two names.
        for _ in range(MAX_BOXES):
            if len(waiting) == 0:
                break
            best, waiting = waiting[0], waiting[1:]
            (x, y), (across, down) = shares[best, :2].tolist(), sides[best].tolist()
            if across > 0 and down > 0:  # otherwise it lies wholly off the photo
                found.append(Box(x, y, across, down, float(self.scores[best]), labels[self.classes[best]]))
            waiting = waiting[overlaps(self.corners[best, None], self.corners[waiting])[0] <= max_overlap]
        return found


def corners_of(centred: NDArray[np.float32]) -> Corners:
    """From rows of centre x, centre y, width and height."""
    return np.hstack([centred[:, :2] - centred[:, 2:] / 2, centred[:, :2] + centred[:, 2:] / 2])


def areas(corners: Corners) -> NDArray[np.float32]:
    return (corners[:, 2] - corners[:, 0]) * (corners[:, 3] - corners[:, 1])


def overlaps(ones: Corners, others: Corners) -> NDArray[np.float32]:
    """The intersection over union of every pair, (len(ones), len(others))."""
    sides = np.minimum(ones[:, None, 2:], others[:, 2:]) - np.maximum(ones[:, None, :2], others[:, :2])
    shared = np.maximum(sides, 0).prod(axis=2)
    return shared / (areas(ones)[:, None] + areas(others) - shared)
