"""Small networks on measurements of one object against a plain backdrop: its size, shape and texture.

No measurement changes when the photo is mirrored or given a quarter turn.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray
from torch import nn

from edgeleaf.imaging import Pixels
from edgeleaf.models.cyclic import LEAK
from edgeleaf.models.outside import OutsideTorch

Values = NDArray[np.floating]

_UNITS = 80
_HU_DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])  # of each invariant, as a polynomial in the moments
_GREY_LEVELS = 16
_DISTANCES = (1, 2, 4)
_TEXTURES = ("ASM", "contrast", "correlation", "variance", "homogeneity", "entropy", "dissimilarity", "mean")


def size(grey: Pixels) -> Values:
    """The object's area, its box and its outline, in shares of the frame."""
    mask, ink = _object(grey)
    outline = cv2.countNonZero(cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    areas = np.array([cv2.countNonZero(mask), ink.sum() / 255, outline]) / grey.size
    return np.log(np.r_[areas, np.sort(cv2.boundingRect(mask)[2:]) / len(grey)] + 1e-4)


def moments(grey: Pixels) -> Values:
    """The axes of the ellipse with the object's second moments, their ratio, and how densely it is filled."""
    values = []
    for image in _object(grey):
        found = cv2.moments(image)
        mass = found["m00"] + 1e-6
        spread = np.array([[found["mu20"], found["mu11"]], [found["mu11"], found["mu02"]]]) / mass
        minor, major = 4 * np.sqrt(np.linalg.eigvalsh(spread) + 1 / 12)  # a pixel's own variance
        values += [minor / len(grey), major / len(grey), minor / major, mass / (minor * major)]
    return np.log(np.array(values) + 1e-4)


def hu(grey: Pixels) -> Values:
    """Hu's seven invariants. Roots bring them to one scale, without a logarithm's jump at zero."""
    mask, ink = _object(grey)
    values = np.stack([cv2.HuMoments(cv2.moments(image)).ravel() for image in (mask, ink / 255)])
    values[:, 6] = np.abs(values[:, 6])  # its sign tells only mirror images apart
    return np.arcsinh(10 * np.sign(values) * np.abs(values) ** (1 / _HU_DEGREES)).ravel()


def haralick(grey: Pixels) -> Values:
    """Statistics of the grey-level co-occurrence matrix at each distance, over four directions."""
    from skimage.feature import graycomatrix, graycoprops

    levels, angles = grey // (256 // _GREY_LEVELS), np.arange(4) * np.pi / 4
    pairs = graycomatrix(levels, _DISTANCES, angles, _GREY_LEVELS, symmetric=True).sum(axis=3, keepdims=True)
    return np.arcsinh([graycoprops(pairs, texture) for texture in _TEXTURES]).ravel()


def _object(grey: Pixels) -> tuple[Pixels, Pixels]:
    """A mask of 0 and 1, and how far each pixel is from the grey of the photo's edge."""
    backdrop = np.median([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    ink = np.abs(grey.astype(np.int16) - int(backdrop)).astype(np.uint8)
    return np.asarray(cv2.threshold(ink, 0, 1, cv2.THRESH_OTSU)[1], np.uint8), ink


MEASURES = {f"features-{measure.__name__}": measure for measure in (size, moments, hu, haralick)}


class Measured(OutsideTorch):
    def __init__(self, measure: Callable[[Pixels], Values]) -> None:
        super().__init__()
        self.measure = measure

    def features(self, pixels: Pixels) -> Values:
        greys = (np.asarray(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), np.uint8) for photo in pixels)
        return np.stack([self.measure(grey) for grey in greys])


def features_body(name: str) -> nn.Module:
    count = len(MEASURES[name](np.zeros((8, 8), np.uint8)))
    return nn.Sequential(
        Measured(MEASURES[name]),
        nn.BatchNorm1d(count),
        nn.Linear(count, _UNITS),
        nn.LeakyReLU(LEAK),
        nn.Linear(_UNITS, _UNITS),
        nn.LeakyReLU(LEAK),
    )
