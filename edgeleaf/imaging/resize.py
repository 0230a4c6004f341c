"""The one resize rule, for training, calibration, scoring and prediction."""

import numpy as np
from PIL import Image

from edgeleaf.imaging import Pixels
from edgeleaf.imaging.decode import PhotoSource, open_photo


def preprocess(source: PhotoSource, size: int) -> Pixels:
    """The whole upright photo, resized to `size` x `size` by area averaging."""
    image = Image.fromarray(source) if isinstance(source, np.ndarray) else open_photo(source, at_least=size)
    return np.asarray(image.resize((size, size), Image.Resampling.BOX))
