"""What happens to a photo before the classifier: find its leaves, crop them, remove their background."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from edgeleaf.imaging import Pixels
from edgeleaf.imaging.decode import PhotoSource, array_pixels, open_photo
from edgeleaf.imaging.resize import resize_area
from edgeleaf.runtime.card import STAGES
from edgeleaf.runtime.results import View

if TYPE_CHECKING:  # loaded on first use, so that a plain model starts without them
    from edgeleaf.runtime.locator import Box, Locator
    from edgeleaf.runtime.segmenter import Segmenter

MAX_LEAVES = 5  # each costs one call of the segmenter and one of the classifier
MARGIN = 0.05  # of a box's side, on each side: a box is seldom exact, and many symptoms lie on the edge
LEAST_CROP_SIDE = 256  # the same for all usual models, so that they are all shown the same crops
_FIRST_LOOK = 512  # the short side that a large photo is decoded at, to find its leaves
_MOST_DETAIL = 3000  # the same, to cut them out: one tiny box must not cost a gigabyte


class Stages:
    """A locator, a segmenter, both or neither, in front of a model of `size` pixels. Threads may share it."""

    def __init__(
        self, locator: Locator | None = None, segmenter: Segmenter | None = None, size: int = 0
    ) -> None:
        self.locator, self.segmenter = locator, segmenter
        self.side = max(size, LEAST_CROP_SIDE)
        self.files: dict[str, bytes] = {}  # what they were loaded from, if a run or a model holds them

    @classmethod
    def open(
        cls, locator: str | Path | None = None, segmenter: str | Path | None = None, size: int = 0
    ) -> Stages:
        from edgeleaf.runtime.locator import Locator
        from edgeleaf.runtime.segmenter import Segmenter

        return cls(
            None if locator is None else Locator(locator),
            None if segmenter is None else Segmenter(segmenter),
            size,
        )

    @property
    def names(self) -> list[str]:
        return [stage for stage in STAGES if getattr(self, stage) is not None]

    def __bool__(self) -> bool:
        return bool(self.names)

    def look(self, photo: PhotoSource, most: int = MAX_LEAVES) -> tuple[Pixels, list[View]]:
        """The upright photo, and its `most` most prominent leaves. If none is found, it is the one leaf."""
        first_look = max(_FIRST_LOOK, self.side, self.locator.size if self.locator else 0)
        pixels = detailed = _upright(photo, first_look)
        boxes = sorted(self.locator.find(pixels), key=prominence, reverse=True)[:most] if self.locator else []
        if boxes and not isinstance(photo, np.ndarray | Image.Image):
            height, width = pixels.shape[:2]
            narrowest = max(1, min(min(box.width * width, box.height * height) for box in boxes))
            if narrowest < self.side and min(height, width) >= first_look:  # the file may hold more detail
                wanted = math.ceil(min(height, width) * self.side / narrowest)
                detailed = _upright(photo, min(wanted, _MOST_DETAIL))
        return pixels, [self._view(box, _part(detailed, box)) for box in boxes] or [self._view(None, pixels)]

    def _view(self, box: Box | None, part: Pixels) -> View:
        if (scale := self.side / min(part.shape[:2])) < 1:
            crop = resize_area(part, round(part.shape[0] * scale), round(part.shape[1] * scale))
        else:
            crop = part.copy()  # a view would keep the whole photo in memory
        if self.segmenter is None:
            return View(box, crop, None, crop)
        from edgeleaf.runtime.segmenter import cut_out

        mask = self.segmenter.mask(crop)
        return View(box, crop, mask, cut_out(crop, mask))


def prominence(box: Box) -> float:
    """Large, clear leaves are what the photographer meant, and have the most pixels to judge by."""
    return box.score * math.sqrt(box.width * box.height)


def _upright(photo: PhotoSource, at_least: int) -> Pixels:
    return array_pixels(photo) if isinstance(photo, np.ndarray) else np.asarray(open_photo(photo, at_least))


def _part(pixels: Pixels, box: Box) -> Pixels:
    return pixels[_span(box.top, box.height, pixels.shape[0]), _span(box.left, box.width, pixels.shape[1])]


def _span(start: float, length: float, pixels: int) -> slice:
    first = min(max(round((start - MARGIN * length) * pixels), 0), pixels - 1)
    return slice(first, max(round((start + (1 + MARGIN) * length) * pixels), first + 1))
