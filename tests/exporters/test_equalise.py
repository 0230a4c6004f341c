import numpy as np
import pytest
import torch
from torch import nn

from edgeleaf.exporters.equalise import equalised
from edgeleaf.models.build import build_network
from edgeleaf.models.execution import outputs

PHOTOS = np.random.default_rng(0).integers(0, 256, (4, 64, 64, 3), np.uint8)


def uneven(name):
    torch.manual_seed(0)
    network = build_network(name, 3, image_size=64, pretrained=False)
    network.head.reset_parameters()
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.weight.data = torch.randn_like(layer.weight).mul(0.5).exp()
            layer.bias.data = torch.randn_like(layer.bias)
    return network


@pytest.mark.parametrize("name", ["leaf-l", "secnn14", "resnet18", "mobilenetv3_small_100", "cyclic-s"])
def test_the_answers_stay_the_same(name):
    network = uneven(name)
    before = outputs(network, PHOTOS)
    assert outputs(equalised(network, PHOTOS), PHOTOS) == pytest.approx(
        before, abs=1e-4 * np.abs(before).max()
    )
    assert np.array_equal(outputs(network, PHOTOS), before)


def test_the_channels_of_a_residual_sum_come_closer():
    def spread(network):
        seen = []
        with network.body[10].register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
            outputs(network, PHOTOS)
        return float(seen[0].abs().amax(dim=(0, 2, 3)).log().std())

    network = uneven("leaf-l")
    assert spread(equalised(network, PHOTOS)) < 0.75 * spread(network)
