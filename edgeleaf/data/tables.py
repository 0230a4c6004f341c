"""Labels, splits and groups from a table."""

from pathlib import Path

from edgeleaf.data.dataset import Split
from edgeleaf.data.listing import MISSING, Entry, Listing, split_named
from edgeleaf.data.locate import PhotoFinder
from edgeleaf.data.sheets import Sheet, read_sheet
from edgeleaf.errors import UsageError
from edgeleaf.spreadsheet import from_text


def _names(stems: str, endings: str) -> frozenset[str]:
    return frozenset(stem + ending for stem in stems.split() for ending in ("", *endings.split()))


IMAGE_NAMES = _names("image img photo picture file path", "s id name names path paths file filename")
VAGUE_IMAGE_NAMES = _names("id name", "")  # taken only when no heading is more telling
LABEL_NAMES = _names("label class category disease diagnosis target", "s es id name")
SPLIT_NAMES = _names("split set subset partition", "")
GROUP_NAMES = _names("group", "s id")


def open_table(path: Path) -> Sheet:
    return read_sheet(
        path,
        lambda names: bool(names & (IMAGE_NAMES | VAGUE_IMAGE_NAMES) and names & LABEL_NAMES),
        "an image column (image, file, path, image_id, ...) and a label column (label, class, disease, ...)",
    )


def read_table(sheet: Sheet, finder: PhotoFinder) -> Listing:
    """A table named `train.csv`, `val.csv` or `test.csv` needs no split column."""
    table_split = split_named(sheet.path.stem)
    names = _column(sheet, IMAGE_NAMES if sheet.columns(IMAGE_NAMES) else VAGUE_IMAGE_NAMES, "photo")
    labels = _column(sheet, LABEL_NAMES, "label")
    groups = _column(sheet, GROUP_NAMES, "group")
    splits = _splits(sheet)
    listing = Listing()
    for line, name, label, group, split in zip(sheet.lines, names, labels, groups, splits, strict=True):
        if not name:
            listing.skipped.append((sheet.path, f"line {line} names no photo"))
            continue
        split = split or table_split
        found = finder.find(name, label, split)
        if len(found) > 1:
            raise UsageError(
                f"{sheet.path}, line {line}: {name!r} could be {found[0]} or {found[1]}. "
                "Write each photo's folder into the table too."
            )
        if found:
            listing.entries.append(Entry(found[0], label or None, split, group or None))
        else:
            listing.skipped.append((finder.folder / name, MISSING))
    if not any(names):
        raise UsageError(f"{sheet.path} has a header, but names no photo under it.")
    if not listing.entries:
        raise UsageError(
            f"None of the photos in {sheet.path} is there, such as {next(filter(None, names))!r}. "
            f"Put them in or under {finder.folder}, or write their full paths into the table."
        )
    return listing


def _column(sheet: Sheet, names: frozenset[str], role: str) -> list[str]:
    """The cells of the one column for `role`; empty ones if there is none."""
    numbers = [number for number in sheet.columns(names) if any(sheet.cells(number))]
    if not numbers:
        return [""] * len(sheet.rows)
    columns = [sheet.cells(number) for number in numbers]
    # `label` beside `class_name`, or `image_id` beside `path`, say the same twice: take the more explicit.
    fullest = max(columns, key=lambda cells: sum(map(len, cells)))
    combinations = len(set(zip(*columns, strict=True)))
    if any(len(set(cells)) != combinations for cells in columns):
        headings = " and ".join(repr(sheet.header[number]) for number in numbers)
        raise UsageError(
            f"{sheet.path} has more than one column that could be the {role}: {headings}, and they differ. "
            "Rename or remove all but one."
        )
    return [from_text(cell) for cell in fullest]


def _splits(sheet: Sheet) -> list[Split | None]:
    cells = _column(sheet, SPLIT_NAMES, "split")
    splits = {cell: split_named(cell) for cell in set(cells)}
    for line, cell in zip(sheet.lines, cells, strict=True):
        if cell and not splits[cell]:
            raise UsageError(
                f"{sheet.path}, line {line}: {cell!r} is no split. Write train, val or test, "
                "leave the cell empty, or rename the column."
            )
    return [splits[cell] for cell in cells]
