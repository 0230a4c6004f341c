"""Generated scenes without a leaf, which teach "none of these"."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from edgeleaf.imaging import Pixels

_PLAIN_SHARE = 0.25
_LARGEST_TILE = 0.3  # of the scene's side; a larger piece would show a leaf that can be diagnosed


def scene_without_leaf(size: int, rng: np.random.Generator, donor: Callable[[], Pixels]) -> Pixels:
    """Overlapping shapes of all sizes, which share the statistics of photos but show no plant.

    Most are covered with shrunken pieces of `donor` photos. Flat shapes alone would teach a network to tell
    drawings from photos, and it would then accept a photo of anything.
    """
    image = _shapes(size, rng)
    if rng.random() > _PLAIN_SHARE:
        for _ in range(rng.integers(1, 5)):
            cover = _texture(donor(), size, rng) if rng.random() < 0.75 else _gradient(size, rng)
            cv2.copyTo(cover, _region(size, rng), image)
    return shaded(image, rng.uniform(0, 25), rng)


def shaded(image: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    """Add light and texture at several scales."""
    size = len(image)
    light = np.zeros((size, size), np.float32)
    for cells in (3, 8, 24, 64):
        grid = rng.normal(0, strength * rng.random(), (cells, cells)).astype(np.float32)
        light += cv2.resize(grid, (size, size), interpolation=cv2.INTER_CUBIC)
    return (image + light[..., None]).clip(0, 255).astype(np.uint8)


def _colours(count: int, rng: np.random.Generator) -> Any:
    return rng.uniform(10, 245, (count, 1)) + rng.normal(0, rng.uniform(5, 60), (count, 3))


def _shapes(size: int, rng: np.random.Generator) -> Any:
    palette = _colours(6, rng)
    image: Any = np.full((size, size, 3), palette[0].clip(0, 255), np.uint8)
    count = int(np.exp(rng.uniform(0, 5)))
    upright, boxy = rng.random() < 0.6, rng.uniform(0.3, 1.3)
    for reach in np.sort(np.exp(rng.uniform(np.log(0.03), 0, count)))[::-1] * size:
        colour = (palette[rng.integers(len(palette))] + rng.normal(0, 15)).tolist()
        sides = (reach, reach * np.exp(rng.uniform(-3, 0)))
        angle = 90.0 * rng.integers(2) + rng.normal(0, 3 if upright else 60)
        box = (tuple(rng.uniform(0, size, 2)), sides, angle)
        if rng.random() < boxy:
            cv2.fillConvexPoly(image, cv2.boxPoints(box).astype(np.int32), colour)
        else:
            cv2.ellipse(image, box, colour, -1)
    return image


def _texture(photo: Pixels, size: int, rng: np.random.Generator) -> Any:
    """A photo shrunk, stretched and repeated, as grass, gravel, fur or a house front is; mostly repainted."""
    narrow = size * _LARGEST_TILE * np.exp(rng.uniform(-1.6, 0))
    shape = round(narrow * np.exp(rng.uniform(0, 1.5))), max(2, round(narrow))
    tile = cv2.resize(photo[::2, ::2], shape, interpolation=cv2.INTER_AREA)
    if rng.random() < 0.75:
        dark, light = _colours(2, rng)
        paint = np.outer((light - dark) / 128, rng.dirichlet(np.ones(3))) + rng.normal(0, 0.15, (3, 3))
        tile = cv2.transform(tile, np.column_stack([paint, (dark + light) / 2 - paint @ cv2.mean(tile)[:3]]))
    # A wandering lookup hides the mirrored repeats, which no real scene has.
    wander = rng.normal(0, narrow * rng.random(), (2, 6, 6)).astype(np.float32)
    rows, columns = np.indices((size, size), np.float32) + [cv2.resize(way, (size, size)) for way in wander]
    texture = cv2.remap(tile, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return cv2.transpose(texture) if rng.random() < 0.3 else texture


def _gradient(size: int, rng: np.random.Generator) -> Any:
    """Like a sky, a wall or a road."""
    corners = _colours(1, rng) + rng.normal(0, 20, (3, 3, 1)) + rng.normal(0, 6, (3, 3, 3))
    return cv2.resize(corners.clip(0, 255).astype(np.uint8), (size, size))


def _region(size: int, rng: np.random.Generator) -> Any:
    """One side of a horizon, or some blobs. Either may be ragged."""
    height = np.zeros((size, size), np.float32)
    if rng.random() < 0.6:
        height += np.linspace(-1, 1, size, dtype=np.float32)[:, None] * rng.choice([-8, 8])
    roughness = rng.uniform(0, 0.7)
    for octave, cells in enumerate((4, 12, 40)):
        grid = rng.normal(0, roughness**octave, (cells, cells)).astype(np.float32)
        height += cv2.resize(grid, (size, size), interpolation=cv2.INTER_CUBIC)
    return (height > rng.uniform(-0.7, 0.7) * height.std()).astype(np.uint8)
