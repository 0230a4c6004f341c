"""Classify photos with an exported model. Nothing here imports torch."""

import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgeleaf.errors import UsageError
from edgeleaf.imaging import Pixels
from edgeleaf.imaging.decode import PhotoSource
from edgeleaf.imaging.resize import preprocess
from edgeleaf.runs import Run
from edgeleaf.runtime.backends import open_backend
from edgeleaf.runtime.backends.base import Scores

# In order of preference. The later ones ship where the TFLite converter does not install.
_SHIPPED = ("export/model.tflite", "export/model.onnx", "export/model.xml")


@dataclass(frozen=True)
class Prediction:
    label: str  # the best class, even when unsure
    confidence: float
    unsure: bool
    scores: dict[str, float]  # in the model's label order; what is missing from 1 is "none of these"


class Classifier:
    """A .tflite, .onnx or OpenVINO .xml file, or the one that a run folder ships. Threads may share it."""

    def __init__(self, model: str | Path, threads: int | None = None) -> None:
        self.path = _shipped_export(Run.open(model)) if Path(model).is_dir() else Path(model)
        self._backend = open_backend(self.path, threads)
        self._lock = threading.Lock()
        self.card = self._backend.card
        if self.card.stages:
            raise UsageError(
                f"{self.path} needs each photo to go through {', '.join(self.card.stages)} first, which this "
                "edgeleaf cannot run. Its answers would be wrong without that. Upgrade edgeleaf."
            )
        if self.card.resize != "area":
            raise UsageError(
                f"{self.path} needs the resize rule {self.card.resize!r}, which this edgeleaf does not have. "
                "Upgrade edgeleaf."
            )

    def predict(self, photo: PhotoSource) -> Prediction:
        """Classify a path, a file's bytes, a PIL image or a uint8 RGB array. Raises `UnreadablePhoto`."""
        scores = self.probabilities(preprocess(photo, self.card.input_size)[None])[0].tolist()
        confidence = max(scores)
        return Prediction(
            label=self.card.labels[scores.index(confidence)],
            confidence=confidence,
            unsure=confidence < self.card.unsure_threshold,
            scores=dict(zip(self.card.labels, scores, strict=True)),
        )

    def probabilities(self, pixels: Pixels) -> Scores:
        """Scores (B, N) for a uint8 batch (B, H, W, 3), which is resized unless it has the model's size."""
        pixels, size = np.asarray(pixels), self.card.input_size
        if pixels.dtype != np.uint8 or pixels.ndim != 4 or pixels.shape[3] != 3:
            raise UsageError(
                f"A batch is uint8 with the shape (photos, height, width, 3), not {pixels.dtype} "
                f"{pixels.shape}. For one photo, call `predict`."
            )
        if len(pixels) == 0:
            return np.empty((0, len(self.card.labels)), np.float32)
        if pixels.shape[1:3] != (size, size):
            pixels = np.stack([preprocess(photo, size) for photo in pixels])
        with self._lock:
            return self._backend.run(np.ascontiguousarray(pixels))


def _shipped_export(run: Run) -> Path:
    present = [name for name in _SHIPPED if (run.path / name).is_file()]
    for name in present:
        if name in run.manifest.stages:
            return run.path / name
    if present:
        raise UsageError(
            f"{run.path / present[0]} is out of date: the run has changed since it was exported. "
            f"Run `edgeleaf export {run.path}` again."
        )
    raise UsageError(f"{run.path} has no exported model yet. Run `edgeleaf export {run.path}` first.")
