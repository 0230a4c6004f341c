"""`edgeleaf predict` as a user runs it: a cold start, 12 MP photos, and memory over a large folder.

python benchmarks/predict.py RUN/export/model.tflite PHOTOS

The 12 MP photos are PHOTOS enlarged, with sensor noise added, so that they weigh about 3 MB like a phone's.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from edgeleaf.cores import usable_cores
from edgeleaf.files import write_json
from edgeleaf.imaging.decode import find_photos, open_photo
from edgeleaf.measure.hardware import cpu_name
from edgeleaf.runtime.classifier import Classifier

ROOT = Path(__file__).parent.parent
EXAMPLES = {".tflite": "classify_litert.py", ".onnx": "classify_onnx.py", ".xml": "classify_openvino.py"}
PREDICT = [sys.executable, "-m", "edgeleaf", "predict", "--format", "json"]

# The peers only decode and resize: they run no model.
PLAIN_PILLOW = """
import pathlib, sys
from PIL import Image
size = int(sys.argv[2])
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    Image.open(path).convert("RGB").resize((size, size))
    print(path)
"""
TUNED_PILLOW = """
import concurrent.futures, pathlib, sys
from PIL import Image
size = int(sys.argv[2])
def load(path):
    photo = Image.open(path)
    photo.draft("RGB", (size, size))
    photo.resize((size, size), Image.Resampling.BOX)
    return path
with concurrent.futures.ThreadPoolExecutor(int(sys.argv[3])) as pool:
    print(*pool.map(load, sorted(pathlib.Path(sys.argv[1]).iterdir())), sep="\\n")
"""
PREDICT_AND_TELL_MEMORY = """
import atexit, sys
from edgeleaf.cli import main
from edgeleaf.measure.hardware import peak_memory_mb
atexit.register(lambda: print(peak_memory_mb(), file=sys.stderr))
main(["predict", "--format", "json", *sys.argv[1:]])
"""


def timed(command: list[object], photos: int) -> tuple[float, str]:
    """Seconds from start to exit, and standard error. The command must print one line for each photo."""
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode or done.stdout.count("\n") != photos:
        raise SystemExit(f"{command} did not handle {photos} photos:\n{done.stderr}")
    return seconds, done.stderr


def median_seconds(commands: dict[str, list[object]], photos: int, rounds: int) -> dict[str, float]:
    """The commands take turns, so that a slow spell of the machine falls on all of them."""
    times = [{name: timed(command, photos)[0] for name, command in commands.items()} for _ in range(rounds)]
    return {name: round(statistics.median(turn[name] for turn in times), 3) for name in commands}


def write_large_photos(photos: list[Path], folder: Path, count: int) -> list[Path]:
    noise = np.random.default_rng(0).normal(0, 4, (3000, 4000, 1)).round().astype(np.int16).repeat(3, axis=2)
    paths = [folder / f"{number:04}.jpg" for number in range(count)]
    for path, photo in zip(paths, cycle(photos[:: max(1, len(photos) // count)])):
        enlarged = cv2.resize(np.asarray(open_photo(photo)), (4000, 3000), interpolation=cv2.INTER_CUBIC)
        Image.fromarray(cv2.add(enlarged, noise, dtype=cv2.CV_8U)).save(path, quality=92)
    return paths


def reduced_against_full_decode(classifier: Classifier, photos: list[Path]) -> dict[str, float]:
    pairs = [(classifier.predict(path), classifier.predict(open_photo(path))) for path in photos]
    gaps = [max(abs(a.scores[label] - b.scores[label]) for label in a.scores) for a, b in pairs]
    return {
        "same_label": statistics.mean(a.label == b.label for a, b in pairs),
        "mean_score_gap": round(statistics.mean(gaps), 4),
        "largest_score_gap": round(max(gaps), 4),
    }


def memory(model: Path, photos: list[Path], count: int) -> dict[str, float]:
    """All in one folder: the worst case, since a folder's names are sorted in memory."""
    with tempfile.TemporaryDirectory() as folder:
        for number, photo in enumerate(islice(cycle(photos), count)):
            Path(folder, f"{number:06}{photo.suffix}").symlink_to(photo.resolve())
        seconds, notes = timed([sys.executable, "-c", PREDICT_AND_TELL_MEMORY, model, folder], count)
    peak = float(notes.split()[-1])
    return {"photos": count, "peak_mb": round(peak, 1), "photos_per_second": round(count / seconds)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path, help="an exported file or a run")
    parser.add_argument("photos", type=Path, help="a folder of photos like those that the model knows")
    parser.add_argument("--large", type=int, default=100, help="how many 12 MP photos")
    parser.add_argument("--many", type=int, default=100_000, help="how many photos for the memory test")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--out", type=Path, default=ROOT / "benchmarks" / "results" / "predict.json")
    options = parser.parse_args()
    classifier, photos = Classifier(options.model), find_photos(options.photos)
    model, size = classifier.path, classifier.card.input_size

    with tempfile.TemporaryDirectory() as folder:
        large = write_large_photos(photos, Path(folder), options.large)
        example = ROOT / "export" / "examples" / EXAMPLES[model.suffix]
        one_photo = {
            "edgeleaf": [*PREDICT, model, photos[0]],
            "edgeleaf_12mp": [*PREDICT, model, large[0]],
            "bare_example": [sys.executable, example, model, photos[0]],
        }
        cold_start = median_seconds(one_photo, 1, 3 * options.rounds)
        whole_folder = {
            "edgeleaf": [*PREDICT, model, folder],
            "plain_pillow": [sys.executable, "-c", PLAIN_PILLOW, folder, size],
            "tuned_pillow": [sys.executable, "-c", TUNED_PILLOW, folder, size, usable_cores()],
        }
        seconds = median_seconds(whole_folder, len(large), options.rounds)
        large_photos = {
            "photos": len(large),
            "mean_mb": round(statistics.mean(path.stat().st_size for path in large) / 1e6, 2),
            "seconds": seconds,
            "times_plain_pillow": round(seconds["plain_pillow"] / seconds["edgeleaf"], 2),
            "reduced_against_full_decode": reduced_against_full_decode(classifier, large),
        }
    results = {
        "hardware": f"{cpu_name()}, {usable_cores()} cores",
        "model": {"file": model.name, "input_size": size, "size_kb": round(model.stat().st_size / 1024)},
        "cold_start_seconds": cold_start,
        "large_photos": large_photos,
        "memory": [memory(model, photos, count) for count in (max(1, options.many // 100), options.many)],
    }
    write_json(options.out, results)
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
