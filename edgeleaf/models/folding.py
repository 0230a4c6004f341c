"""Putting batch norm where a converter can fold it into its convolution."""

import copy

from torch import nn


def with_norms_before_pooling(network: nn.Module) -> nn.Module:
    """A copy with the same answers: a rising function commutes with a maximum.

    Training is faster with the norm after the pooling. Left there, it would be four rounded steps in int8.
    """
    network = copy.deepcopy(network)
    for layers in [module for module in network.modules() if isinstance(module, nn.Sequential)]:
        for place in range(len(layers) - 1, 0, -1):
            pool, norm = layers[place - 1], layers[place]
            if type(pool) is nn.MaxPool2d and type(norm) is nn.BatchNorm2d and _rises(norm):
                layers[place - 1], layers[place] = norm, pool
    return network


def _rises(norm: nn.BatchNorm2d) -> bool:
    return not norm.affine or bool((norm.weight >= 0).all())
