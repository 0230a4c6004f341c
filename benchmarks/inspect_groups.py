"""How well groups found from the pixels match the `group` column of a table.

    python benchmarks/inspect_groups.py potato/ potato.csv

The folder is read without its table. Precision and recall count pairs of photos. `test_leaf_in_training` is
the share of test photos whose leaf is also in training, beside that of a split that ignores groups.
"""

import argparse
import csv
import json
from collections import Counter
from itertools import combinations
from math import comb
from pathlib import Path

from edgeleaf.data.load import load_dataset
from edgeleaf.data.splits import deal_groups
from edgeleaf.files import write_json
from edgeleaf.measure.hardware import cpu_name


def seen_in_training(leaves, splits):
    trained = {leaf for leaf, split in zip(leaves, splits, strict=True) if split == "train"}
    seen = [leaf in trained for leaf, split in zip(leaves, splits, strict=True) if split == "test"]
    return round(sum(seen) / len(seen), 3)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("table", type=Path)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results" / "inspect_groups.json")
    options = parser.parse_args()

    with options.table.open(newline="") as table:
        leaf = {
            (options.table.parent / row["image"]).resolve(): row["group"] for row in csv.DictReader(table)
        }
    dataset, audit = load_dataset([options.folder], folds=3, seed=0)
    right = [
        leaf[one] == leaf[other] for group in audit.found_groups for one, other in combinations(group, 2)
    ]
    photos = dataset.photos
    leaves = [leaf[photo.path] for photo in photos]
    ungrouped = deal_groups(dataset.targets(photos), [photo.digest for photo in photos], [70, 15, 15], seed=0)
    results = {
        "hardware": cpu_name(),
        "data": options.folder.name,
        "photos": len(photos),
        "groups": {"found": len(audit.found_groups), "true": len(set(leaves))},
        "largest_group": max(map(len, audit.found_groups)),
        "precision": round(sum(right) / len(right), 3),
        "recall": round(sum(right) / sum(comb(size, 2) for size in Counter(leaves).values()), 3),
        "test_leaf_in_training": {
            "with_groups": seen_in_training(leaves, [photo.split for photo in photos]),
            "without": seen_in_training(leaves, [("train", "val", "test")[part] for part in ungrouped]),
        },
        "border": audit.border,
    }
    write_json(options.out, results)
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
