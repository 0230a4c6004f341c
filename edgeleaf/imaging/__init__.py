"""Decoding, the one resize rule and the camera simulator. Nothing here imports torch."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]  # (H, W, 3) RGB, or a batch (B, H, W, 3)
