"""The one resize rule, for training, calibration, scoring and prediction."""

import cv2
import numpy as np

from edgeleaf.imaging import Pixels
from edgeleaf.imaging.decode import PhotoSource, array_pixels, open_photo

# A JPEG decoder can average blocks of pixels almost for free. Leaving it this many pixels a side for each
# output pixel keeps the result close to that of a full decode.
OVERSAMPLING = 2


def preprocess(source: PhotoSource, size: int) -> Pixels:
    """The whole upright photo, resized to `size` x `size` by area averaging.

    An array that already has this size is returned as it is, not copied.
    """
    if isinstance(source, np.ndarray):
        return resize_area(array_pixels(source), size, size)
    return resize_area(np.asarray(open_photo(source, at_least=OVERSAMPLING * size)), size, size)


def resize_area(pixels: Pixels, height: int, width: int) -> Pixels:
    """Each output pixel is the mean of the rectangle that it covers, part pixels counted by their area."""
    rows, columns = pixels.shape[:2]
    if (rows, columns) == (height, width):
        return pixels
    if (rows - height) * (columns - width) >= 0:
        return _inter_area(pixels, height, width)
    # When one side grows, OpenCV samples the other instead of averaging it. So shrink first, then enlarge.
    shrunk = _inter_area(pixels.astype(np.float32), min(rows, height), min(columns, width))
    return np.rint(_inter_area(shrunk, height, width)).astype(np.uint8)


def _inter_area(pixels: np.ndarray, height: int, width: int) -> np.ndarray:
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
