"""From the name that a table gives a photo to its file."""

import os
import unicodedata
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from edgeleaf.data.dataset import Split
from edgeleaf.data.listing import plain_name, split_named
from edgeleaf.imaging.decode import find_photos

Parts = tuple[str, ...]


class PhotoFinder:
    """Finds photos in or under the table's folder, as the machine that wrote the table would have."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def find(self, name: str, label: str, split: Split | None) -> list[Path]:
        """Every file that `name` can mean. It may lack its folder or extension, or be a Windows path."""
        for spelling in (name, name.replace("\\", "/")):
            path = os.path.normpath(self.folder / spelling)
            if os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on an overlong name)
                return [Path(path)]
        *folders, file_name = _parts(name.replace("\\", "/")) or ("",)
        found = [
            (path, place)
            for path, place in self._by_name.get(file_name, [])
            if _ends_alike(place, tuple(folders)) and _may_hold(place, split)
        ]
        if len(found) > 1:
            exact = [
                (path, place) for path, place in found if place and place == tuple(folders[-len(place) :])
            ]
            found = exact or found
        if len(found) > 1:
            in_class = [(path, place) for path, place in found if plain_name(label) in map(plain_name, place)]
            found = in_class or found
        return [path for path, _ in found]

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[Path, Parts]]]:
        index = defaultdict(list)
        depth = len(self.folder.parts)
        for path in find_photos(self.folder):
            *place, name = _parts("/".join(path.parts[depth:]))
            for key in {name, name.rpartition(".")[0]}:
                index[key].append((path, tuple(place)))
        return index


def _parts(name: str) -> Parts:
    """Windows ignores case, and macOS stores accents apart from their letters."""
    parts = unicodedata.normalize("NFC", name).casefold().split("/")
    return tuple(part for part in parts if part not in ("", ".", ".."))


def _ends_alike(first: Parts, second: Parts) -> bool:
    return all(one == other for one, other in zip(reversed(first), reversed(second), strict=False))


def _may_hold(place: Parts, split: Split | None) -> bool:
    """Whether a row of this split can mean a file here: `7.jpg` in train.csv is not test_images/7.jpg."""
    named = set(map(split_named, place))
    return not ((split in ("train", "val") and "test" in named) or (split == "test" and "train" in named))
