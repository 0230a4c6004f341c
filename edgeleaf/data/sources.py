"""From what the user names as DATA to one list of photos. No photo is opened here."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

from edgeleaf.data.dataset import Split
from edgeleaf.data.folders import Folder, read_folders
from edgeleaf.data.labels import CASSAVA_NAMES_FILE, LabelMap, read_display_names, read_names, spellings
from edgeleaf.data.listing import Entry, Listing, plain_name, printable, split_named
from edgeleaf.data.locate import PhotoFinder
from edgeleaf.data.sheets import NoHeader, Sheet
from edgeleaf.data.tables import open_table, read_table
from edgeleaf.errors import UsageError
from edgeleaf.imaging.decode import find_photos, is_photo_name

TABLE_SUFFIXES = (".csv", ".tsv")
NO_DATA_YET = (
    "No photos yet? `edgeleaf demo` needs none. For real ones, unpack iBean "
    "(https://github.com/AI-Lab-Makerere/ibean) or the cassava download "
    "(https://www.kaggle.com/c/cassava-leaf-disease-classification) and name its folder."
)


def list_sources(sources: Sequence[Path], label_map: Path | None = None) -> Listing:
    """Every photo of every source, under its final label."""
    if not sources:
        raise UsageError(f"Name a folder of class folders, or a CSV table. {NO_DATA_YET}")
    for source in sources:
        if not source.exists():
            raise UsageError(f"{source} does not exist. Check the path. {NO_DATA_YET}")
    renamer = LabelMap(label_map)
    merged = Listing()
    for number, source in enumerate(dict.fromkeys(map(_absolute, sources))):
        # Among several sources, a folder named `test` is the test split, as it would be inside one.
        split = split_named(source.name) if len(sources) > 1 else None
        _merge(merged, number, source, split, renamer)
    if renamer.unused:
        merged.remarks.append(
            f"The label map names classes that are not in the data: {sorted(renamer.unused)}."
        )
    _unify_spellings(merged)
    return merged


def list_unlabeled(folders: Sequence[Path]) -> list[Path]:
    photos = []
    for folder in folders:
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder. Check the path of the unlabelled photos.")
        found = find_photos(folder.resolve())
        if not found:
            raise UsageError(f"{folder} holds no photos. Check the path of the unlabelled photos.")
        photos += found
    return list(dict.fromkeys(photos))


def _absolute(source: Path) -> Path:
    # A table that is a link names photos beside the link, as in download caches.
    return source.resolve() if source.is_dir() else source.parent.resolve() / source.name


def _merge(merged: Listing, number: int, source: Path, split: Split | None, renamer: LabelMap) -> None:
    listing, homes = _read_source(source)
    full_names: dict[str, str] = {}
    for home in homes:
        if (home / CASSAVA_NAMES_FILE).is_file():
            full_names = read_names(home / CASSAVA_NAMES_FILE)
    labels = sorted({entry.label for entry in listing.entries if entry.label})
    renamed = {
        label: _tidy(renamer.rename(source, full_names.get(label) or label, label)) for label in labels
    }

    for entry in listing.entries:
        if entry.label is None or (entry.split or split) == "unlabeled":
            merged.entries.append(Entry(entry.path, None, "unlabeled", entry.group, number))
        elif renamed[entry.label]:
            label = renamed[entry.label]
            merged.entries.append(Entry(entry.path, label, entry.split or split, entry.group, number))
        else:
            merged.skipped.append((entry.path, "the label map leaves its class out"))
    merged.skipped += listing.skipped
    merged.remarks += listing.remarks
    for names_by_language in ({"en": full_names}, *map(read_display_names, homes)):
        for language, names in names_by_language.items():
            known = merged.display_names.setdefault(language, {})
            known.update({renamed.get(label, label): name for label, name in names.items()})


def _tidy(label: str) -> str:
    """A label that fits on one line of labels.txt, with accents in one form and no undecodable bytes."""
    return printable(" ".join(unicodedata.normalize("NFC", label).splitlines()).strip())


def _unify_spellings(listing: Listing) -> None:
    classes = spellings(entry.label for entry in listing.entries if entry.label)
    listing.spellings = [names for names in classes if len(names) > 1]
    usual = {name: names[0] for names in listing.spellings for name in names[1:]}
    listing.entries = [
        Entry(entry.path, usual[entry.label], entry.split, entry.group, entry.source)
        if entry.label in usual
        else entry
        for entry in listing.entries
    ]
    labels = {plain_name(names[0]): names[0] for names in classes}
    listing.display_names = {
        language: {
            labels[plain_name(label)]: name for label, name in names.items() if plain_name(label) in labels
        }
        for language, names in listing.display_names.items()
    }


def _read_source(source: Path) -> tuple[Listing, list[Path]]:
    """The photos of one source, and the folders in which files of class names may lie."""
    if source.is_dir():
        return _read_folder(source)
    if source.name == "train.csv" and source.with_name(CASSAVA_NAMES_FILE).is_file():
        return _read_folder(source.parent)  # with its test_images/
    if source.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise UsageError(f"{source} is a workbook. Save its sheet as 'CSV UTF-8' and name that file.")
    if source.suffix.lower() in (".zip", ".tar", ".gz", ".tgz", ".rar", ".7z"):
        raise UsageError(f"{source} is an archive. Unpack it and name the folder.")
    if is_photo_name(source):
        raise UsageError(f"{source} is one photo. Name a folder of class folders, or a CSV table.")
    return read_table(open_table(source), PhotoFinder(source.parent)), [source.parent]


def _read_folder(folder: Path) -> tuple[Listing, list[Path]]:
    photos = list(find_photos(folder))
    if not photos:
        raise UsageError(
            f"{folder} holds no photos. If it holds an archive or a table, unpack the one or name the other. "
            f"{NO_DATA_YET}"
        )
    root = Folder.holding(folder, photos)
    homes = [wrapper.path for wrapper in root.wrappers()]
    if len(root.wrappers()[-1].children) == 1:  # a table may lie among loose photos in a wrapping folder
        homes += [child.path for child in root.wrappers()[-1].children.values()]
    by_folder = read_folders(root)
    has_classes = len({entry.label for entry in by_folder.entries} - {None}) > 1
    for home in homes:
        try:
            by_table = _read_tables(home, [] if has_classes else by_folder.remarks)
        except UsageError as error:
            if not has_classes:
                raise
            by_folder.remarks.append(f"The labels come from the folders, as a table cannot be used: {error}")
            continue
        if by_table and (not has_classes or 2 * len(by_table.entries) > len(photos)):
            _add_unlisted(by_table, by_folder, photos)
            return by_table, homes
    return by_folder, homes


def _read_tables(folder: Path, refusals: list[str]) -> Listing | None:
    """What the label tables in `folder` say: one table, or one for each split.

    Why another table is not one of labels is added to `refusals`.
    """
    sheets: list[Sheet] = []
    for path in sorted(folder.iterdir()):
        is_table = path.suffix.lower() in TABLE_SUFFIXES and not path.name.startswith((".", "~$"))
        if is_table and "submission" not in path.name.lower():
            try:
                sheets.append(open_table(path))
            except NoHeader as error:
                refusals.append(str(error))
    # Saved predictions have the same columns as labels, and a confidence.
    sheets = [sheet for sheet in sheets if not sheet.columns(frozenset(["confidence"]))]
    if not sheets:
        return None
    names = " and ".join(sheet.path.name for sheet in sheets)
    if len(sheets) > 1 and not all(split_named(sheet.path.stem) for sheet in sheets):
        raise UsageError(f"{folder} has several tables of labels: {names}. Name the one to use as DATA.")
    listing = Listing(remarks=[f"The labels in {folder} come from {names}."])
    finder = PhotoFinder(folder)
    for sheet in sheets:
        part = read_table(sheet, finder)
        listing.entries += part.entries
        listing.skipped += part.skipped
    return listing


def _add_unlisted(by_table: Listing, by_folder: Listing, photos: list[Path]) -> None:
    """Fill in what the table leaves open from the folders: a photo's split, and the photos that it omits."""
    placed = {entry.path: entry for entry in by_folder.entries}
    for number, entry in enumerate(by_table.entries):
        place = placed.get(entry.path)
        if entry.split is None and place and place.split != "unlabeled":
            by_table.entries[number] = Entry(entry.path, entry.label, place.split, entry.group)
    listed = {entry.path for entry in by_table.entries}
    labels = {entry.label for entry in by_table.entries}
    for photo in photos:
        if photo not in listed:
            place = placed.get(photo)
            by_table.entries.append(place if place and place.label in labels else Entry(photo, None))
