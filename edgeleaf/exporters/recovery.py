"""The attempts at a file that passes the gate, from the cheapest to the dearest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edgeleaf.console import note
from edgeleaf.exporters.calibration import clipped_ranges, full_ranges
from edgeleaf.exporters.converter import Converter, Int8Plan
from edgeleaf.exporters.gate import LEAST_WEIGHT_SHARE, Verdict
from edgeleaf.exporters.quiet import quietly
from edgeleaf.exporters.subject import Subject
from edgeleaf.runtime.backends import open_backend
from edgeleaf.runtime.card import ModelCard

LAYER_GROUPS = 16
SENSITIVITY_PHOTOS = 64


@dataclass(frozen=True)
class Attempt:
    method: str
    verdict: Verdict
    converter: Converter
    plan: Int8Plan | None


def attempts(subject: Subject, format: type[Converter], path: Path, card: ModelCard) -> Iterator[Attempt]:
    """Write one file after another to `path`. The caller stops at the first that is good enough."""

    def attempt(method: str, converter: Converter, plan: Int8Plan | None) -> Attempt:
        with quietly():
            converter.write(path, card, plan)
        return Attempt(method, subject.judge(path), converter, plan)

    converter = subject.convert(format, subject.trained.network)
    if card.precision != "int8":
        yield attempt("plain conversion", converter, None)
        return

    photos = subject.calibration
    tried = []
    for method, calibrate in (
        ("full-range calibration", full_ranges),
        ("clipped calibration", clipped_ranges),
    ):
        with quietly():
            plan = Int8Plan(calibrate(converter.activations, photos))
        tried.append((attempt(method, converter, plan), calibrate))
        yield tried[-1][0]

    best, calibrate = min(tried, key=lambda pair: pair[0].verdict.expected_drop)
    converter = subject.convert(format, subject.adapted_network)
    with quietly():
        plan = Int8Plan(clipped_ranges(converter.activations, photos))
    adapted = attempt("quantisation-aware training", converter, plan)
    yield adapted

    best = min(best, adapted, key=lambda tried: tried.verdict.expected_drop)
    assert best.plan is not None
    note("  Finding the layers that int8 harms most.")
    with quietly():
        groups = _by_harm(best.converter, best.plan, path, card, photos[:SENSITIVITY_PHOTOS])
    for layers in _growing(groups, best.converter.layers):
        method = f"{best.method}, with {len(layers)} of {len(best.converter.layers)} layers in fp32"
        yield attempt(method, best.converter, replace(best.plan, float_layers=layers))


def _by_harm(
    converter: Converter, plan: Int8Plan, path: Path, card: ModelCard, photos: np.ndarray
) -> list[frozenset[str]]:
    """Runs of neighbouring layers, by how far the scores move when that run alone is int8."""
    converter.write(path, replace(card, precision="fp32"))
    reference = open_backend(path).run(photos)

    def harm(group: frozenset[str]) -> float:
        converter.write(path, card, replace(plan, float_layers=frozenset(converter.layers) - group))
        return float(np.square(np.sqrt(open_backend(path).run(photos)) - np.sqrt(reference)).sum())

    return sorted(_groups(converter.layers), key=harm, reverse=True)


def _groups(layers: dict[str, int]) -> list[frozenset[str]]:
    """Cut only in front of layers with weights, so that each keeps its activation function."""
    blocks: list[list[str]] = []
    for layer, weights in layers.items():
        if weights or not blocks:
            blocks.append([])
        blocks[-1].append(layer)
    runs = np.array_split(np.arange(len(blocks)), min(LAYER_GROUPS, len(blocks)))
    return [frozenset(layer for block in run for layer in blocks[block]) for run in runs]


def _growing(groups: list[frozenset[str]], layers: dict[str, int]) -> Iterator[frozenset[str]]:
    """Ever more float layers, for as long as the file can still be called int8."""
    allowance = (1 - LEAST_WEIGHT_SHARE) * sum(layers.values())
    chosen: frozenset[str] = frozenset()
    for group in groups:
        if sum(layers[layer] for layer in chosen | group) < allowance:
            chosen |= group
            yield chosen
