"""Models trained on PlantVillage potato or tomato, scored on PlantDoc's matching classes.

python benchmarks/lab_to_field.py PLANTDOC.csv MODEL... [--locator FILE] [--segmenter FILE]

Each exported file is scored on whole photos, behind each stage and behind both. A stage is the file's own if
it holds one. Base choices on PlantDoc's train split alone: `--splits train`.

About a fifth of the photos in some copies of PlantDoc are colour negatives. They are scored as they are, and
`natural_colours` gives the accuracy without them.
"""

import argparse
import json
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from edgeleaf.data.listing import Entry
from edgeleaf.data.sources import list_sources
from edgeleaf.files import write_json
from edgeleaf.imaging.resize import preprocess
from edgeleaf.runtime.classifier import Classifier
from edgeleaf.runtime.stages import Stages

PLANT_VILLAGE_NAMES = {
    "Potato leaf early blight": "Potato___Early_blight",
    "Potato leaf late blight": "Potato___Late_blight",
    "Tomato Early blight leaf": "Tomato___Early_blight",
    "Tomato Septoria leaf spot": "Tomato___Septoria_leaf_spot",
    "Tomato leaf": "Tomato___healthy",
    "Tomato leaf bacterial spot": "Tomato___Bacterial_spot",
    "Tomato leaf late blight": "Tomato___Late_blight",
    "Tomato leaf mosaic virus": "Tomato___Tomato_mosaic_virus",
    "Tomato leaf yellow virus": "Tomato___Tomato_Yellow_Leaf_Curl_Virus",
    "Tomato mold leaf": "Tomato___Leaf_Mold",
}


@cache
def has_natural_colours(photo: Path) -> bool:
    """Foliage has more green than blue, and its negative has less."""
    _, green, blue = preprocess(photo, 32).mean(axis=(0, 1))
    return bool(green > blue)


def score(classifier: Classifier, entries: list[Entry]) -> dict:
    """`accuracy` counts the best class of every photo, unsure or not, among all of the model's classes."""
    truth = np.array([PLANT_VILLAGE_NAMES[str(entry.label)] for entry in entries])
    predictions = [classifier.predict(entry.path) for entry in entries]
    right = truth == [prediction.label for prediction in predictions]
    answered = np.array([not prediction.unsure for prediction in predictions])
    natural = right[[has_natural_colours(entry.path) for entry in entries]]
    return {
        "photos": len(entries),
        "accuracy": float(right.mean()),
        "balanced_accuracy": float(np.mean([right[truth == label].mean() for label in np.unique(truth)])),
        "answered": float(answered.mean()),
        "accuracy_when_answered": float(right[answered].mean()) if answered.any() else None,
        "natural_colours": {"photos": len(natural), "accuracy": float(natural.mean())},
    }


def measure(model: Path, entries: list[Entry], splits: list[str], given: Stages) -> dict:
    classifier = Classifier(model)
    card, own = classifier.card, classifier.stages
    matching = [entry for entry in entries if PLANT_VILLAGE_NAMES.get(str(entry.label)) in card.labels]
    if not matching:
        raise SystemExit(f"{model} has none of PlantVillage's potato or tomato classes.")
    results: dict = {"trained_behind": card.stages} | {split: {} for split in splits}
    locators = dict.fromkeys([None, own.locator or given.locator])
    segmenters = dict.fromkeys([None, own.segmenter or given.segmenter])
    for segmenter, locator in product(segmenters, locators):
        classifier.stages = Stages(locator, segmenter, card.input_size)
        name = " + ".join(classifier.stages.names) or "whole photo"
        for split in splits:
            results[split][name] = score(classifier, [entry for entry in matching if entry.split == split])
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plantdoc", type=Path, help="a table of PlantDoc's photos, labels and splits")
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--locator", type=Path)
    parser.add_argument("--segmenter", type=Path)
    parser.add_argument("--splits", nargs="+", choices=["train", "test"], default=["train", "test"])
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results" / "lab_to_field.json")
    options = parser.parse_args()
    entries = list_sources([options.plantdoc]).entries
    given = Stages.open(locator=options.locator, segmenter=options.segmenter)
    # A run's file is named after the run, since every run calls its own model.tflite.
    names = [path.parents[1].name if path.parent.name == "export" else path.stem for path in options.models]
    if len(set(names)) < len(names):
        parser.error("two of the models have the same name")
    results = {
        name: measure(model, entries, options.splits, given)
        for name, model in zip(names, options.models, strict=True)
    }
    write_json(options.out, results)
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
