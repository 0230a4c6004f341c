"""The time of locator, segmenter and classifier together, for each photo, on one thread.

python benchmarks/stages_speed.py MODEL PHOTOS [--locator FILE] [--segmenter FILE]

A stage is the model's own if it holds one. Run it on a quiet machine, or give --cpu-time.
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path

import cv2

from edgeleaf.files import write_json
from edgeleaf.imaging.decode import find_photos, open_photo
from edgeleaf.measure.hardware import cpu_name
from edgeleaf.measure.latency import summarise
from edgeleaf.runtime.classifier import Classifier
from edgeleaf.runtime.stages import Stages

TARGET_MS = 25
WARM_UP_PHOTOS = 10


def measure(classifier: Classifier, photos: list[Path], clock: Callable[[], float]) -> dict:
    def timed(call: Callable, inputs: list) -> dict[str, float]:
        for item in inputs[:WARM_UP_PHOTOS]:
            call(item)
        seconds = []
        for item in inputs:
            start = clock()
            call(item)
            seconds.append(clock() - start)
        return summarise(seconds) | {"max": 1000 * max(seconds)}

    locator, segmenter = classifier.stages.locator, classifier.stages.segmenter
    assert locator is not None
    assert segmenter is not None
    found = [classifier.examine(photo) for photo in photos]
    leaves = [leaf for each in found for leaf in each.leaves]
    return {
        "photos": len(photos),
        "leaves_per_photo": len(leaves) / len(photos),
        "target_ms": TARGET_MS,
        "from_file_ms": timed(classifier.predict, photos),
        "parts_ms": {
            "decoding": timed(open_photo, photos),
            "locator": timed(locator.find, [each.photo for each in found]),
            "segmenter_per_leaf": timed(segmenter.mask, [leaf.crop for leaf in leaves]),
            "classifier_per_leaf": timed(
                classifier.bare_probabilities, [leaf.picture[None] for leaf in leaves]
            ),
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("photos", type=Path, help="a folder, such as PlantDoc's test images")
    parser.add_argument("--locator", type=Path)
    parser.add_argument("--segmenter", type=Path)
    parser.add_argument("--cpu-time", action="store_true", help="count CPU time, not wall-clock time")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results" / "stages_speed.json")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    classifier, given = Classifier(options.model), Stages.open(options.locator, options.segmenter)
    own = classifier.stages
    classifier.stages = Stages(own.locator or given.locator, own.segmenter or given.segmenter, own.side)
    if len(classifier.stages.names) < 2:
        parser.error("give --locator and --segmenter, or a model that holds them")
    clock = time.process_time if options.cpu_time else time.perf_counter
    results = {"cpu": cpu_name(), "clock": clock.__name__}
    results |= measure(classifier, find_photos(options.photos), clock)
    write_json(options.out, results)
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
