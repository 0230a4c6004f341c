"""Stages and a classifier that go by colour alone, so that a test knows what each must answer."""

from types import SimpleNamespace

import pytest
import torch
from torch import nn

from edgeleaf.exporters.converter import Outputs, Scores
from edgeleaf.exporters.onnx import OnnxConverter
from edgeleaf.exporters.quiet import quietly
from edgeleaf.runtime.card import ModelCard

SIZE = 32


def colour_mix(*rows):
    layer = nn.Conv2d(3, len(rows), 1, bias=False)
    layer.weight.data = torch.tensor(rows, dtype=torch.float32)[..., None, None]
    return layer


class ColourLocator(nn.Module):
    """Finds each cell of a 3 x 3 grid that has clearly more green than blue."""

    def __init__(self):
        super().__init__()
        self.leafy = nn.Sequential(colour_mix([0, 8, -8]), nn.AvgPool2d(SIZE // 3), nn.Flatten(2))
        side = SIZE / 3
        cells = [[(x + 0.5) * side, (y + 0.5) * side, side, side] for y in range(3) for x in range(3)]
        self.cells = nn.Buffer(torch.tensor(cells).T[None])

    def forward(self, images):
        scores = (self.leafy(images) - 3).sigmoid()
        return torch.cat([self.cells + 0 * scores, scores], dim=1)


@pytest.fixture(scope="session")
def by_colour(tmp_path_factory):
    """Green is a healthy leaf, yellow a rusty one, and whatever has no more green than blue is background."""
    folder = tmp_path_factory.mktemp("by_colour")
    segmenter = nn.Sequential(colour_mix([0, 40, -60]), nn.Sigmoid(), nn.Flatten(1, 2))
    classifier = nn.Sequential(colour_mix([-8, 8, 0], [8, 0, -8]), nn.AdaptiveAvgPool2d(1), nn.Flatten())

    def write(name, model, labels, threshold, **card):
        with quietly():
            card = ModelCard(labels, SIZE, threshold, precision="fp32", **card)
            OnnxConverter(model).write(folder / f"{name}.onnx", card)
        return folder / f"{name}.onnx"

    def stage(task, network):
        model = Outputs(network, SIZE)
        return write(task, model, ["leaf"], 0.5, task=task, output_shape=model.output_shape)

    scores, advice = Scores(classifier, SIZE, 1, 2), {"rust": "<b>Text</b>\nfor rust"}
    return SimpleNamespace(
        locator=stage("locator", ColourLocator()),
        segmenter=stage("segmenter", segmenter),
        model=write("model", scores, ["bean_healthy", "rust"], 0.8, advice=advice),
    )
