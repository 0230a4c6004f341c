"""Run as a new process: what it costs to load an exported file with its runtime and call it once."""

import json
import sys
from time import perf_counter

import numpy as np

from edgeleaf.measure.hardware import peak_memory_mb
from edgeleaf.measure.latency import seconds_taken
from edgeleaf.runtime.classifier import Classifier


def cold_start(path: str) -> dict[str, float | None]:
    before = peak_memory_mb()
    start = perf_counter()
    classifier = Classifier(path, threads=1)
    load = perf_counter() - start
    pixels = np.zeros((1, classifier.card.input_size, classifier.card.input_size, 3), np.uint8)
    first_call = seconds_taken(lambda: classifier.probabilities(pixels))
    after = peak_memory_mb()
    added = after - before if after and before else None
    return {"load_ms": 1000 * load, "first_call_ms": 1000 * first_call, "peak_memory_mb": added}


if __name__ == "__main__":
    print(json.dumps(cold_start(sys.argv[1])))
