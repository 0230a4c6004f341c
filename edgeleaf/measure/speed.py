"""The time and memory that each model takes on this computer."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from edgeleaf.console import progress
from edgeleaf.data.dataset import Photo
from edgeleaf.imaging import Pixels
from edgeleaf.imaging.decode import PhotoSource
from edgeleaf.imaging.resize import preprocess
from edgeleaf.measure.candidates import Candidate
from edgeleaf.measure.hardware import thread_counts
from edgeleaf.measure.latency import interleaved_latency

SECONDS_EACH = 0.3
ROUNDS = 3


def typical_photo(photos: list[Photo]) -> Path | None:
    """The one of median file size, to time decoding on."""
    paths = sorted((photo.path for photo in photos), key=lambda path: path.stat().st_size)
    return paths[len(paths) // 2] if paths else None


def measure_speed(candidates: list[Candidate], photo: Path | None) -> dict[str, dict[str, Any]]:
    """By name. `latency_ms` is the model and its stages on one thread; `photo_latency_ms` adds decoding."""
    figures: dict[str, dict[str, Any]] = {}
    counts = thread_counts()
    with progress("Timing", len(candidates) + len(counts) + 1) as advance:
        for candidate in candidates:
            figures[candidate.name] = {
                **candidate.start_up(),
                "latency_by_threads": {},
                "photo_latency_ms": None,
            }
            advance(1)
        for threads in counts:
            timed = [each for each in candidates if threads == 1 or _is_worth_threads(each)]
            calls = {each.name: _decoded_call(each, threads, photo) for each in timed}
            for name, latency in _time(calls).items():
                figures[name]["latency_by_threads"][str(threads)] = latency
            advance(1)
        if photo:
            calls = {each.name: partial(_whole, each, each.bare_call(1), photo) for each in candidates}
            for name, latency in _time(calls).items():
                figures[name]["photo_latency_ms"] = latency
    for own in figures.values():
        own["latency_ms"] = own["latency_by_threads"]["1"]
        own["photos_per_second"] = 1000 / min(
            latency["mean"] for latency in own["latency_by_threads"].values()
        )
    return figures


def _is_worth_threads(candidate: Candidate) -> bool:
    """Teachers do not ship, and on a busy machine PyTorch's threads make each of their calls take seconds."""
    return candidate.device == "cpu" and candidate.kind in ("file", "student")


def _time(calls: dict[str, Any]) -> dict[str, dict[str, float]]:
    return interleaved_latency(calls, seconds=SECONDS_EACH, min_rounds=ROUNDS)


def _decoded_call(candidate: Candidate, threads: int, photo: Path | None) -> Callable[[], object]:
    call, size = candidate.bare_call(threads), candidate.input_size
    source = photo or np.random.default_rng(0).integers(256, size=(size, size, 3), dtype=np.uint8)
    if candidate.stages:
        return partial(_whole, candidate, call, candidate.stages.look(source)[0])
    return partial(call, preprocess(source, size)[None])


def _whole(candidate: Candidate, call: Callable[[Pixels], object], photo: PhotoSource) -> None:
    stages = candidate.stages
    for picture in [leaf.picture for leaf in stages.look(photo)[1]] if stages else [photo]:
        call(preprocess(picture, candidate.input_size)[None])
