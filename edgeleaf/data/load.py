"""From the user's sources to a data set that can be trained on and scored honestly."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from edgeleaf.data.assign import assign, drop_copies
from edgeleaf.data.audit import Audit
from edgeleaf.data.dataset import Dataset, Photo
from edgeleaf.data.links import Link, linked_sets, same_key
from edgeleaf.data.listing import Entry
from edgeleaf.data.scan import scan_photos
from edgeleaf.data.sources import list_sources, list_unlabeled
from edgeleaf.errors import UsageError


def load_dataset(
    sources: Sequence[Path],
    *,
    unlabeled: Sequence[Path] = (),
    label_map: Path | None = None,
    folds: int,
    seed: int,
) -> tuple[Dataset, Audit]:
    """Read, check and split the photos. The result depends on their content and the seed, not on paths."""
    dataset, audit = examine(sources, unlabeled=unlabeled, label_map=label_map, folds=folds, seed=seed)
    if audit.blocker:
        raise UsageError(audit.blocker)
    return dataset, audit


def examine(
    sources: Sequence[Path],
    *,
    unlabeled: Sequence[Path] = (),
    label_map: Path | None = None,
    folds: int,
    seed: int,
) -> tuple[Dataset, Audit]:
    """As `load_dataset`, but data that is too small to train on is a finding, not an error."""
    listing = list_sources(sources, label_map)
    listed = {entry.path for entry in listing.entries}
    pool = [Entry(path, None, "unlabeled") for path in list_unlabeled(unlabeled) if path not in listed]
    _training_labels(listing.entries, "")
    entries = listing.entries + pool

    scan = scan_photos([entry.path for entry in entries])
    entries = [entries[number] for number in scan.numbers]
    audit = Audit(folds, spellings=listing.spellings, remarks=listing.remarks)
    audit.unreadable = [*(item for item in listing.skipped if item[1] == "no such file"), *scan.unreadable]
    audit.skipped = [*listing.skipped, *scan.unreadable]

    copies = list(same_key(scan.digests))
    dropped = drop_copies(entries, scan.digests, linked_sets(copies), audit)
    groups = _name_groups(entries, scan.digests, copies)

    kept = [number for number in range(len(entries)) if number not in dropped]
    labels = _training_labels(
        [entries[number] for number in kept], " once unreadable files and copies are left out"
    )
    photos = assign(
        [entries[number] for number in kept],
        [scan.digests[number] for number in kept],
        [groups[number] for number in kept],
        folds=folds,
        seed=seed,
    )
    given = {entries[number].split for number in kept}
    names = {language: names for language, names in listing.display_names.items() if names}
    dataset = Dataset(labels, photos, names, "val" in given, "test" in given)
    audit.count(dataset)
    return dataset, audit


def find_unlabeled(folders: Sequence[Path], dataset: Dataset) -> list[Photo]:
    """The readable photos in `folders` that are no copy of a val or test photo, each once."""
    paths = list_unlabeled(folders)
    scan = scan_photos(paths)
    held_out = {photo.digest for photo in dataset.subset("val", "test")}
    found = {digest: paths[n] for n, digest in zip(scan.numbers, scan.digests, strict=True)}
    return [Photo(path, None, "unlabeled", -1, d, d) for d, path in found.items() if d not in held_out]


def _training_labels(entries: Iterable[Entry], when: str) -> list[str]:
    labels = sorted({entry.label for entry in entries if entry.label and entry.split in (None, "train")})
    if len(labels) < 2:
        found = f"only one class, {labels[0]!r}," if labels else "no labelled photos"
        raise UsageError(
            f"The data has {found} to train on{when}. A classifier needs at least two classes: "
            "put each one's photos into a folder of its own, or name a CSV table with image and label columns."
        )
    return labels


def _name_groups(entries: Sequence[Entry], digests: Sequence[str], links: Iterable[Link]) -> list[str]:
    """Each photo's group: the user's name for it, or else one taken from its content."""
    names = [entry.group or digest[:12] for entry, digest in zip(entries, digests, strict=True)]
    for members in linked_sets([*links, *same_key(entry.group for entry in entries)]):
        name = min((entries[number].group is None, names[number]) for number in members)[1]
        for number in members:
            names[number] = name
    return names
