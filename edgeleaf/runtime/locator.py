"""Find leaves or lesions with an exported detector. Nothing here imports torch."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgeleaf.errors import UsageError
from edgeleaf.imaging.decode import PhotoSource, array_pixels, open_photo
from edgeleaf.imaging.resize import OVERSAMPLING, preprocess
from edgeleaf.runtime.backends import open_backend
from edgeleaf.runtime.backends.onnx import open_session
from edgeleaf.runtime.boxes import Box, Candidates
from edgeleaf.runtime.ultralytics import LEAST_SCORE, UltralyticsDetector

__all__ = ["Box", "Locator", "decode"]

MAX_OVERLAP = 0.5


class Locator:
    """A file from `edgeleaf locator`, or a YOLOv8 ONNX file from Ultralytics. Threads may share it."""

    def __init__(self, path: str | Path, threads: int | None = None) -> None:
        self.path = Path(path)
        self._foreign = _foreign_detector(self.path, threads)
        if self._foreign:
            self.labels, self.size, self.threshold = self._foreign.labels, self._foreign.size, LEAST_SCORE
            return
        self._backend, self._lock = open_backend(self.path, threads), threading.Lock()
        card = self._backend.card
        if card.task != "locator":
            raise UsageError(f"{path} is a {card.task}, not a locator. Train one with `edgeleaf locator`.")
        self.labels, self.size, self.threshold = card.labels, card.input_size, card.unsure_threshold

    def find(self, photo: PhotoSource, least_score: float | None = None) -> list[Box]:
        """The boxes that score over `least_score` (by default, over the file's threshold), best first."""
        least_score = self.threshold if least_score is None else least_score
        if self._foreign:
            if not isinstance(photo, np.ndarray):
                photo = np.asarray(open_photo(photo, at_least=OVERSAMPLING * self.size))
            return self._foreign.find(array_pixels(photo), least_score)
        pixels = np.ascontiguousarray(preprocess(photo, self.size)[None])
        with self._lock:
            output = self._backend.run(pixels)[0]
        return decode(output, self.size, self.labels, least_score)


def decode(output: NDArray[np.float32], size: int, labels: Sequence[str], least_score: float) -> list[Box]:
    """The boxes in one photo's output, (4 + labels, cells), from a locator of our own."""
    return Candidates.from_cells(output).boxes((0, 0, size, size), labels, least_score, MAX_OVERLAP)


def _foreign_detector(path: Path, threads: int | None) -> UltralyticsDetector | None:
    if path.suffix.lower() == ".pt":
        raise UsageError(
            f"{path} is a PyTorch pickle, which edgeleaf does not load. "
            "Convert it with `yolo export format=onnx model=FILE`, and name the .onnx file."
        )
    if path.suffix.lower() != ".onnx":
        return None
    session = open_session(path, threads)
    is_ours = "edgeleaf" in session.get_modelmeta().custom_metadata_map
    return None if is_ours else UltralyticsDetector(path, session)
