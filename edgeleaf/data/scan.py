"""One pass over the files: each photo's digest and thumbnail, or why it cannot be read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgeleaf.data.digest import digest_of
from edgeleaf.data.parallel import map_on_all_cores
from edgeleaf.errors import UnreadablePhoto
from edgeleaf.imaging import Pixels
from edgeleaf.imaging.resize import preprocess

THUMBNAIL_SIZE = 32


@dataclass
class Scan:
    """The readable photos in the order of their digests, so that nothing later depends on their names."""

    numbers: list[int]  # places in the list of paths that was scanned
    digests: list[str]
    thumbnails: Pixels  # (photos, THUMBNAIL_SIZE, THUMBNAIL_SIZE, 3)
    unreadable: list[tuple[Path, str]]


def scan_photos(paths: Sequence[Path]) -> Scan:
    thumbnails = np.empty((len(paths), THUMBNAIL_SIZE, THUMBNAIL_SIZE, 3), np.uint8)
    digests, unreadable = {}, []

    def read(number: int) -> str | UnreadablePhoto:
        try:
            thumbnails[number] = preprocess(paths[number], THUMBNAIL_SIZE)
            return digest_of(paths[number])
        except UnreadablePhoto as error:
            return error

    for number, result in enumerate(map_on_all_cores(read, range(len(paths)), "Reading photos")):
        if isinstance(result, str):
            digests[number] = result
        else:
            unreadable.append((paths[number], str(result)))
    numbers = sorted(digests, key=digests.__getitem__)
    return Scan(numbers, [digests[number] for number in numbers], thumbnails[numbers], unreadable)
