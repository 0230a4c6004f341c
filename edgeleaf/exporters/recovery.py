"""The attempts at a file that passes the gate, from the cheapest to the dearest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from torch import nn

from edgeleaf.console import note
from edgeleaf.exporters.calibration import clipped_ranges, full_ranges, logit_shift, reclipped
from edgeleaf.exporters.converter import Converter, Int8Plan
from edgeleaf.exporters.gate import LEAST_WEIGHT_SHARE, Verdict
from edgeleaf.exporters.quiet import quietly
from edgeleaf.exporters.rounding import ready_for_int8
from edgeleaf.exporters.subject import Subject
from edgeleaf.runtime.backends import open_backend
from edgeleaf.runtime.card import ModelCard

CLIPPING_STRENGTHS = (0, 0.5, 1.5, 2)
LAYER_GROUPS = 16
SENSITIVITY_PHOTOS = 64


@dataclass(frozen=True)
class Attempt:
    method: str
    verdict: Verdict
    converter: Converter
    plan: Int8Plan


@dataclass(frozen=True)
class Attempts:
    """Writes one file after another to `path`. The caller stops at the first that is good enough."""

    subject: Subject
    converter_type: type[Converter]
    path: Path
    card: ModelCard

    def __iter__(self) -> Iterator[Attempt]:
        if self.card.precision != "int8":
            converter = self.subject.convert(self.converter_type, self.subject.trained.network)
            with quietly():
                converter.write(self.path, self.card)
            yield Attempt("plain conversion", self.subject.judge(self.path), converter, Int8Plan())
            return

        converter = self._for_int8(self.subject.trained.network)
        tried = [self._try("calibration", converter, self._calibrated(converter))]
        yield tried[-1]
        if tried[0].plan.ranges:
            tried.append(self._try("tuned calibration", converter, self._tuned(converter, tried[0].plan)))
            yield tried[-1]
        converter = self._for_int8(self.subject.adapted_network)
        yield self._try("quantisation-aware training", converter, self._calibrated(converter))

        yield from self._with_float_layers(min(tried, key=lambda attempt: attempt.verdict.expected_drop))
        # Only the original weights approach the float model itself as layers return to fp32.
        converter = self.subject.convert(self.converter_type, self.subject.trained.network)
        yield from self._with_float_layers(
            self._try("plain rounding", converter, self._calibrated(converter))
        )

    def _with_float_layers(self, best: Attempt) -> Iterator[Attempt]:
        note("  Finding the layers that int8 harms most.")
        for layers in _growing(self._groups_by_harm(best), best.converter.layers):
            method = f"{best.method} and {len(layers)} of {len(best.converter.layers)} layers in fp32"
            yield self._try(method, best.converter, replace(best.plan, float_layers=layers))

    def _for_int8(self, network: nn.Module) -> Converter:
        ready = ready_for_int8(network, self.subject.calibration, self.converter_type.weight_steps)
        return self.subject.convert(self.converter_type, ready)

    def _try(self, method: str, converter: Converter, plan: Int8Plan) -> Attempt:
        self._write_unbiased(converter, plan)
        return Attempt(method, self.subject.judge(self.path), converter, plan)

    def _calibrated(self, converter: Converter) -> Int8Plan:
        photos = self.subject.calibration
        with quietly():
            return Int8Plan(clipped_ranges(converter.activations, photos))

    def _tuned(self, converter: Converter, plan: Int8Plan) -> Int8Plan:
        """Clip less or more, whichever keeps the scores nearest: least error in a tensor is only a proxy."""
        with quietly():
            full = full_ranges(converter.activations, self.subject.calibration)

        def harm(plan: Int8Plan) -> float:
            self._write_unbiased(converter, plan)
            return _distance(self._scores(), self.subject.calibration_scores)

        return min((Int8Plan(reclipped(full, plan.ranges, power)) for power in CLIPPING_STRENGTHS), key=harm)

    def _groups_by_harm(self, attempt: Attempt) -> list[frozenset[str]]:
        """Runs of neighbouring layers, by how far the scores move when that run alone is int8."""
        converter = attempt.converter

        def harm(group: frozenset[str]) -> float:
            plan = replace(attempt.plan, float_layers=frozenset(converter.layers) - group)
            converter.write(self.path, self.card, plan)
            return _distance(self._scores(SENSITIVITY_PHOTOS), reference)

        with quietly():
            converter.write(self.path, replace(self.card, precision="fp32"))
            reference = self._scores(SENSITIVITY_PHOTOS)
            return sorted(_groups(converter.layers), key=harm, reverse=True)

    def _write_unbiased(self, converter: Converter, plan: Int8Plan) -> None:
        with quietly():
            converter.write(self.path, self.card, plan)
            shift = logit_shift(self.subject.calibration_scores, self._scores())
            converter.write(self.path, self.card, replace(plan, logit_shift=shift))

    def _scores(self, photos: int | None = None) -> NDArray[np.float32]:
        """The present file's answers on the calibration photos."""
        with quietly():
            return open_backend(self.path).run(self.subject.calibration[:photos])


def _distance(scores: NDArray[np.float32], reference: NDArray[np.float32]) -> float:
    return float(np.square(np.sqrt(scores) - np.sqrt(reference)).sum())  # Hellinger's, squared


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
