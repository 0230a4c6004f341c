"""Tell a leaf from its background with an exported segmenter. Nothing here imports torch."""

import threading
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeleaf.errors import UsageError
from edgeleaf.imaging import Pixels
from edgeleaf.imaging.resize import preprocess
from edgeleaf.runtime.backends import open_backend
from edgeleaf.runtime.backends.base import Scores
from edgeleaf.runtime.backends.onnx import OnnxBackend
from edgeleaf.runtime.card import ModelCard

Mask = NDArray[np.float32]  # (H, W), from 0 on the background to 1 on the leaf

_AUTHORS_SIZE = 320
_AUTHORS_MAPS = 7  # the fused one, then a side output for each depth
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)


class Segmenter:
    """A file from `edgeleaf segmenter`, or the authors' U²-Net in ONNX form. Threads may share it."""

    def __init__(self, path: str | Path, threads: int | None = None) -> None:
        self.path = Path(path)
        is_onnx = self.path.suffix.lower() == ".onnx" and self.path.is_file()
        self._backend = _AnyOnnx(self.path, threads or 1) if is_onnx else open_backend(path, threads)
        self._lock = threading.Lock()
        card = self._backend.card
        if card.task != "segmenter":
            raise UsageError(f"{path} is a {card.task}. Name a file written by `edgeleaf segmenter`.")
        self.size = card.input_size

    def mask(self, pixels: Pixels) -> Mask:
        """The chance that each pixel of an upright photo (H, W, 3) lies on the leaf."""
        batch = np.ascontiguousarray(preprocess(pixels, self.size)[None])
        with self._lock:
            coarse = self._backend.run(batch)[0]
        return enlarged(coarse, *pixels.shape[:2])


def enlarged(coarse: Mask, height: int, width: int) -> Mask:
    """Bilinear, so that the outline falls between the network's pixels."""
    return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR))


def cut_out(pixels: Pixels, mask: Mask) -> Pixels:
    """The leaf on black: each pixel times its mask, rounded."""
    return np.asarray(cv2.multiply(pixels, cv2.cvtColor(mask, cv2.COLOR_GRAY2RGB), dtype=cv2.CV_8U))


class _AnyOnnx(OnnxBackend):
    """An ONNX file without a model card is taken for the authors', if it has that one's tensors."""

    def _read_card(self, text: str | bytes | None) -> None:
        self._is_ours = text is not None
        if self._is_ours:
            super()._read_card(text)

    def _check_tensors(self, inputs: Sequence[Sequence[object]], outputs: Sequence[Sequence[object]]) -> None:
        if self._is_ours:
            return super()._check_tensors(inputs, outputs)
        sides = [side if isinstance(side, int) else _AUTHORS_SIZE for shape in inputs for side in shape]
        takes_photo = len(sides) == 3 and sides[0] == 3 and sides[1] == sides[2]
        is_float = all(item.type == "tensor(float)" for item in self._session.get_inputs())
        if not (takes_photo and is_float and len(outputs) == _AUTHORS_MAPS):
            raise UsageError(
                f"{self.path} is neither from `edgeleaf segmenter` nor a U²-Net, which takes one float32 "
                f"[3, 320, 320] and gives {_AUTHORS_MAPS} maps. It takes {inputs} and gives {len(outputs)}."
            )
        self.card = ModelCard(["leaf"], sides[1], 0, task="segmenter")

    def run(self, pixels: Pixels) -> Scores:
        if self._is_ours:
            return super().run(pixels)
        # As the authors do: the photo is scaled by its brightest value, and the map stretched to 0..1.
        image = (pixels.astype(np.float32) / max(int(pixels.max()), 1) - _IMAGENET_MEAN) / _IMAGENET_SPREAD
        fused = self._session.run(None, {self._input: image.transpose(0, 3, 1, 2)})[0][:, 0]
        return (fused - fused.min()) / max(float(np.ptp(fused)), 1e-6)
