"""Layers whose work is done by another library."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from edgeleaf.errors import UsageError
from edgeleaf.imaging import Pixels


class OutsideTorch(nn.Module, ABC):
    """Takes a network's usual input, but passes no gradient back and cannot be exported."""

    # As timm marks it: measurements depend on the scale, so training may not use smaller crops.
    pretrained_cfg = {"fixed_input_size": True}  # noqa: RUF012
    weight_bytes = 0  # held by the other library

    @abstractmethod
    def features(self, pixels: Pixels) -> NDArray[np.floating]:
        """(B, S, S, 3) -> (B, F)"""

    def forward(self, images: Tensor) -> Tensor:
        pixels = (images.detach().float() * 128 + 128).round().clamp(0, 255).byte().permute(0, 2, 3, 1)
        with torch.no_grad(), torch.autocast(images.device.type, enabled=False):
            features = self.features(pixels.contiguous().cpu().numpy())
        return torch.tensor(features, dtype=torch.float32, device=images.device)


def not_exportable(name: str) -> UsageError:
    return UsageError(
        f"{name} runs outside PyTorch, so it cannot be exported or be the student. Keep it as a teacher: "
        "the student learns from it through the stack."
    )
