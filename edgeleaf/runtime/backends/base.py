"""What every backend offers, and the checks that a file keeps the contract."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from edgeleaf.errors import UsageError
from edgeleaf.imaging import Pixels
from edgeleaf.runtime.card import ModelCard

Scores = NDArray[np.float32]  # (B, N)


class Backend(ABC):
    """A loaded model. One thread at a time may call `run`."""

    runtime: ClassVar[str]
    package: ClassVar[str]
    card: ModelCard

    def __init__(self, path: Path, threads: int) -> None:
        self.path = path
        self._load(threads)

    @abstractmethod
    def _load(self, threads: int) -> None: ...

    @abstractmethod
    def run(self, pixels: Pixels) -> Scores:
        """The bare model call, from uint8 (B, S, S, 3) to probabilities (B, N)."""

    def _read_card(self, text: str | bytes | None) -> None:
        if text is None:
            raise UsageError(
                f"{self.path} is not an edgeleaf model, or was cut short: it has no model card. "
                "Use a file written by `edgeleaf export`."
            )
        self.card = ModelCard.from_json(text, source=str(self.path))

    def _check_tensors(self, inputs: Sequence[Sequence[object]], outputs: Sequence[Sequence[object]]) -> None:
        """Compare the tensors' shapes, less the batch axis, with the card."""
        size, classes = self.card.input_size, len(self.card.labels)
        found = [[list(shape) for shape in shapes] for shapes in (inputs, outputs)]
        if found != [[[size, size, 3]], [[classes]]]:
            raise UsageError(
                f"{self.path} does not match its card, which states {size} x {size} pixels and {classes} "
                f"labels: it takes {found[0]} and gives {found[1]}. Export it again."
            )

    def _unloadable(self, error: Exception) -> UsageError:
        reason = str(error).strip().rpartition("\n")[2]
        return UsageError(
            f"{self.path} is damaged or is not an edgeleaf model: {self.runtime} cannot load it ({reason}). "
            "Copy or export it again."
        )
