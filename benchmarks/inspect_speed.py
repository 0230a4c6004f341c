"""Time and memory of `edgeleaf inspect` on a real set, and on made-up sets of growing size.

    python benchmarks/inspect_speed.py TOMATO_FOLDER --scratch FOLDER [--sizes 12500 50000 200000]

The peers are CleanVision's duplicate checks, if it is installed, and a loop that only decodes each photo.
Each made-up photo is a 128 px mosaic of four random crops of the real ones. Every 200th is a mirrored copy
of the one before it, so that the result shows whether the search still finds copies at each size.
200,000 of them take about 1.6 GB of disk.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from edgeleaf.cores import usable_cores
from edgeleaf.files import write_json
from edgeleaf.imaging.decode import find_photos
from edgeleaf.imaging.resize import preprocess
from edgeleaf.measure.hardware import cpu_name

COPY_EVERY = 200
CLASSES = 10
DECODE_ONLY = """
import sys, pathlib, PIL.Image
for path in pathlib.Path(sys.argv[1]).rglob("*"):
    if path.suffix.lower() in (".jpg", ".jpeg", ".png"):
        PIL.Image.open(path).load()
"""
CLEANVISION = """
import sys, cleanvision
cleanvision.Imagelab(sys.argv[1]).find_issues({"exact_duplicates": {}, "near_duplicates": {}})
"""


def timed(*arguments):
    """Run Python. Gives the seconds and the peak memory of it and its workers together, and its output."""
    with tempfile.TemporaryFile() as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=output)
        while process.poll() is None:
            try:
                peak = max(
                    peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)])
                )
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.1)
        seconds = time.perf_counter() - start
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, arguments)
        output.seek(0)
        return {"seconds": round(seconds, 1), "peak_mb": round(peak / 2**20)}, output.read()


def inspected(folder):
    cost, output = timed("-m", "edgeleaf", "inspect", folder, "--format", "json")
    return cost, json.loads(output)


def grow(folder, tiles, start, stop):
    for number in range(start, stop):
        is_copy = number % COPY_EVERY == COPY_EVERY - 1
        seed = number - is_copy
        rng = np.random.default_rng(seed)
        crops = [
            np.rot90(tiles[rng.integers(len(tiles)), y : y + 64, x : x + 64], rng.integers(4))
            for y, x in rng.integers(65, size=(4, 2))
        ]
        mosaic = np.vstack([np.hstack(crops[:2]), np.hstack(crops[2:])])
        path = folder / f"class{seed % CLASSES}" / f"{number}.jpg"
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(mosaic[:, ::-1] if is_copy else mosaic).save(path, quality=60 if is_copy else 85)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scratch", type=Path, help="where the made-up photos lie while this runs")
    parser.add_argument("--sizes", type=int, nargs="*", default=[12_500, 50_000, 200_000])
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results" / "inspect_speed.json")
    options = parser.parse_args()

    paths = find_photos(options.data)
    peers = {"decode only, one core": timed("-c", DECODE_ONLY, options.data)[0]}  # also warms the disk cache
    if find_spec("cleanvision"):
        peers["cleanvision"] = timed("-c", CLEANVISION, options.data)[0]
    cost, report = inspected(options.data)
    found = {name: len(report[name]) for name in ("duplicates", "near_duplicates", "leaks", "found_groups")}
    real = {"name": options.data.name, "photos": len(paths), **cost, **found, "peers": peers}

    growth, made = [], 0
    tiles = np.stack([preprocess(path, 128) for path in paths[:: max(1, len(paths) // 2000)]])
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        for size in sorted(options.sizes):
            grow(Path(folder), tiles, made, size)
            made = size
            cost, report = inspected(folder)
            sets = [sorted(int(Path(path).stem) for path in copies) for copies in report["near_duplicates"]]
            right = sum(
                copies == [copies[0], copies[0] + 1] and (copies[1] + 1) % COPY_EVERY == 0 for copies in sets
            )
            copies = {"planted": size // COPY_EVERY, "found": right, "false": len(sets) - right}
            growth.append(
                {
                    "photos": size,
                    **cost,
                    "ms_per_photo": round(1000 * cost["seconds"] / size, 2),
                    "copies": copies,
                }
            )
    results = {"hardware": f"{cpu_name()}, {usable_cores()} cores", "real": real, "growth": growth}
    write_json(options.out, results)
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
