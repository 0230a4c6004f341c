"""Where a data set in YOLO format keeps its photos, and what its classes are called."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from edgeleaf.data.dataset import Split
from edgeleaf.errors import UsageError
from edgeleaf.imaging.decode import find_photos

_SPLIT_NAMES: dict[Split, tuple[str, ...]] = {
    "train": ("train",),
    "val": ("val", "valid", "validation"),
    "test": ("test",),
}


@dataclass(frozen=True)
class Layout:
    root: Path
    names: list[str]  # empty if the data does not say
    photos: dict[Split, list[Path]]
    remarks: list[str]


def read_layout(data: Path) -> Layout:
    """From a data.yaml or its folder. Nothing is downloaded, and a `download` script is never run."""
    file = _yaml_file(data).absolute()
    settings = _settings(file)
    photos: dict[Split, list[Path]] = {}
    remarks = []
    for split, keys in _SPLIT_NAMES.items():
        given = next((settings[key] for key in keys if settings.get(key)), [])
        entries = [str(entry) for entry in (given if isinstance(given, list) else [given])]
        places = {entry: _located(entry, file.parent, str(settings.get("path") or "")) for entry in entries}
        if lost := [entry for entry, place in places.items() if place is None]:
            problem = f"{file} has its {split} photos at {lost[0]}, which does not exist."
            # Roboflow lists all three splits, even those that it leaves out.
            if split == "train" or len(lost) < len(places):
                raise UsageError(f"{problem} Give the path from the folder of that file.")
            remarks.append(f"{problem} Going on without them.")
        listed = (photo for place in places.values() if place for photo in _photos_at(place))
        photos[split] = list(dict.fromkeys(listed))
    if not photos["train"]:
        raise UsageError(f"{file} leads to no training photos. Name their folder under `train:`.")
    return Layout(file.parent, _class_names(file, settings), photos, remarks)


def label_file(photo: Path) -> Path:
    """The same path under the last `labels` for `images`; without such a folder, beside the photo."""
    for folder in photo.parents:
        if folder.name == "images":
            return (folder.with_name("labels") / photo.relative_to(folder)).with_suffix(".txt")
    return photo.with_suffix(".txt")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _yaml_file(data: Path) -> Path:
    if data.is_file() and data.suffix.lower() in (".yaml", ".yml"):
        return data
    if not data.is_dir():
        problem = "is not a YAML file" if data.exists() else "does not exist"
        raise UsageError(f"{data} {problem}. Name a data.yaml, or the unpacked folder that holds it.")
    if (data / "data.yaml").is_file():
        return data / "data.yaml"
    found = sorted([*data.glob("[!.]*.yaml"), *data.glob("[!.]*.yml")])
    if len(found) > 1:
        raise UsageError(f"{data} has several YAML files. Name the one that describes the data.")
    if not found:
        raise UsageError(
            f"{data} has no data.yaml. Write one with a line such as `train: images`, and keep each "
            "photo's boxes in labels/NAME.txt."
        )
    return found[0]


def _settings(file: Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(read_text(file))
    except yaml.YAMLError as error:
        raise UsageError(f"{file} is not valid YAML. Correct it: {error}") from None
    if not isinstance(settings, dict):
        raise UsageError(f"{file} has no keys. It needs at least a line such as `train: images`.")
    return settings


def _class_names(file: Path, settings: dict[str, Any]) -> list[str]:
    names = settings.get("names") or []
    if isinstance(names, dict):
        numbered = {str(number): name for number, name in names.items()}
        names = [numbered.get(str(number)) for number in range(len(numbered))]
    if not isinstance(names, list) or None in names:
        raise UsageError(f"`names` in {file} must be a list, or number the classes from 0 without gaps.")
    return [str(name) for name in names]


def _located(entry: str, home: Path, root: str) -> Path | None:
    """`path:` is often that of the machine that wrote the file, so the file's own folder is tried too."""
    entry, root = entry.replace("\\", "/"), root.replace("\\", "/")
    # Roboflow writes ../train/images for a folder that lies beside the file. That reading goes first,
    # since the other could lead into a neighbouring data set.
    for spelling in (entry.removeprefix("../"), entry):
        for base in (home / root, home, home.parent / root):
            if (base / spelling).exists() and (root or base == home):
                return Path(os.path.normpath(base / spelling))  # not resolved: images/ may be a link
    return None


def _photos_at(place: Path) -> list[Path]:
    if place.is_dir():
        return find_photos(place)
    if place.suffix.lower() != ".txt":
        return [place]
    lines = [line.strip() for line in read_text(place).splitlines() if line.strip()]
    return [_located(line, place.parent, "") or place.parent / line for line in lines]
