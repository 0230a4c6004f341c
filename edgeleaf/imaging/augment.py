"""Crops that teacher and student share, and the ways in which training varies them."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from edgeleaf.imaging import Pixels
from edgeleaf.imaging.camera import degrade
from edgeleaf.imaging.resize import preprocess

_OTHER_FILTERS = (cv2.INTER_LINEAR, cv2.INTER_NEAREST, cv2.INTER_CUBIC)


@dataclass(frozen=True)
class Crop:
    """A box in shares of the photo's width and height. The default is the whole photo."""

    left: float = 0.0
    top: float = 0.0
    width: float = 1.0
    height: float = 1.0


def random_crop(rng: np.random.Generator, least_area: float) -> Crop:
    """The shapes reach past 4:3 either way, because a phone's frame is squeezed into a square."""
    side = np.sqrt(rng.uniform(least_area, 1))
    stretch = np.exp(rng.uniform(-0.22, 0.22))
    width, height = min(1.0, side * stretch), min(1.0, side / stretch)
    return Crop(rng.uniform(0, 1 - width), rng.uniform(0, 1 - height), width, height)


def cut(pixels: Pixels, crop: Crop) -> Pixels:
    height, width = pixels.shape[:2]
    rows = slice(round(crop.top * height), round((crop.top + crop.height) * height))
    columns = slice(round(crop.left * width), round((crop.left + crop.width) * width))
    return np.ascontiguousarray(pixels[rows, columns])


def training_view(
    pixels: Pixels, crop: Crop, size: int, fault_share: float, rng: np.random.Generator
) -> Pixels:
    """`crop` as an unsteady hand would frame it, through a faulty camera for `fault_share` of the calls."""
    faulty = rng.random() < fault_share
    # Noise and JPEG blocks arise on the sensor, at a finer scale than the network's pixels.
    side = round(size * rng.uniform(1, 1.4)) if faulty else size
    image = _framed(pixels, crop, side, rng)
    if faulty:
        image = degrade(image, rng)
    return image if side == size else _resized(image, size, size, rng)


def _resized(image: Any, width: int, height: int, rng: np.random.Generator) -> Any:
    """Mostly the contract's area average; sometimes the filter that a careless consumer would use."""
    other = rng.random() < 0.25
    chosen = _OTHER_FILTERS[rng.integers(len(_OTHER_FILTERS))] if other else cv2.INTER_AREA
    return cv2.resize(image, (width, height), interpolation=chosen)


def _framed(pixels: Pixels, crop: Crop, side: int, rng: np.random.Generator) -> Any:
    extent = np.array([crop.width, crop.height]) * np.exp(rng.uniform(-0.1, 0.1, 2))
    scaled = np.maximum(np.rint(side / extent), 1).astype(int)
    # Scaling the whole photo first keeps the warp near 1:1, where it cannot alias.
    image = _resized(pixels, int(scaled[0]), int(scaled[1]), rng)
    centre = np.array([crop.left + crop.width / 2, crop.top + crop.height / 2]) + rng.uniform(-0.04, 0.04, 2)
    tilt = rng.uniform(-np.pi / 4, np.pi / 4) if rng.random() < 0.3 else 0.0
    angle = rng.integers(4) * np.pi / 2 + tilt
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    turn[:, 0] *= 1 - 2 * rng.integers(2)
    # A whole-pixel shift leaves an untilted view as sharp as the photos that the model will meet.
    shift = np.rint(centre * scaled - 0.5 - turn @ np.full(2, (side - 1) / 2))
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_LINEAR if tilt else cv2.INTER_NEAREST)
    matrix = np.column_stack([turn, shift])
    return cv2.warpAffine(image, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REFLECT)


def plain_view(pixels: Pixels, crop: Crop, size: int) -> Pixels:
    return preprocess(cut(pixels, crop), size)
