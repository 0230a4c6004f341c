"""One pass over the files: each photo's digest and traits, or why it cannot be read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeleaf.data.digest import digest_of
from edgeleaf.data.parallel import map_on_all_cores
from edgeleaf.data.spots import FRAME, SPOT_TRAITS, describe_spots
from edgeleaf.errors import UnreadablePhoto
from edgeleaf.imaging.resize import preprocess, resize_area

GREY_SIZE = 64
COLOUR_SIZE = 16
THUMBNAILS = np.dtype(
    [("grey", np.uint8, (GREY_SIZE, GREY_SIZE)), ("colour", np.uint8, (COLOUR_SIZE, COLOUR_SIZE, 3))]
)


@dataclass
class Scan:
    """What stays in memory of each photo, about 9 KB, in the order of the paths."""

    paths: Sequence[Path]
    digests: list[str]  # empty for an unreadable file
    thumbnails: NDArray[np.void]
    spots: NDArray[np.void]
    unreadable: list[tuple[Path, str]]

    def readable(self) -> list[int]:
        """The readable photos in the order of their digests, so that nothing depends on their names."""
        numbers = [number for number, digest in enumerate(self.digests) if digest]
        return sorted(numbers, key=lambda number: (self.digests[number], str(self.paths[number])))


def scan_photos(paths: Sequence[Path], with_spots: Sequence[bool] | None = None) -> Scan:
    """Decode every file to its end, so that a truncated one is found now and not during training."""
    scan = Scan(
        paths, [""] * len(paths), np.zeros(len(paths), THUMBNAILS), np.zeros(len(paths), SPOT_TRAITS), []
    )

    def read(number: int) -> str | None:
        try:
            pixels = preprocess(paths[number], FRAME)
            scan.digests[number] = digest_of(paths[number])
        except UnreadablePhoto as error:
            return str(error)
        grey = resize_area(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), GREY_SIZE, GREY_SIZE)
        scan.thumbnails[number] = grey, resize_area(pixels, COLOUR_SIZE, COLOUR_SIZE)
        if with_spots and with_spots[number]:
            scan.spots[number] = describe_spots(pixels)
        return None

    problems = map_on_all_cores(read, range(len(paths)), "Reading photos")
    scan.unreadable = [(path, problem) for path, problem in zip(paths, problems, strict=True) if problem]
    return scan
