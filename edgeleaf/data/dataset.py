"""The photos of a run, with their labels, splits and folds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Split = Literal["train", "val", "test", "unlabeled"]


@dataclass(frozen=True)
class Photo:
    path: Path
    label: str | None
    split: Split
    fold: int  # -1 outside the training split
    group: str
    digest: str  # of the file's content


@dataclass
class Dataset:
    labels: list[str]
    photos: list[Photo]
    display_names: dict[str, dict[str, str]] = field(default_factory=dict)  # language -> label -> name

    def subset(self, *splits: Split) -> list[Photo]:
        return [photo for photo in self.photos if photo.split in splits]

    def targets(self, photos: list[Photo]) -> NDArray[np.int64]:
        """Each photo's class number; -1 where it has no label."""
        numbers: dict[str | None, int] = {label: number for number, label in enumerate(self.labels)}
        return np.array([numbers.get(photo.label, -1) for photo in photos], dtype=np.int64)
