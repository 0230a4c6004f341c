"""Plain networks, trained from scratch, with squeeze-and-excitation (`secnn`) or without (`cnn`)."""

from timm.layers import SqueezeExcite
from torch import nn

# Convolutions per stage; with the two dense layers they add up to the depth in the name.
_PLAIN = {"cnn7": (1, 1, 1, 1, 1), "cnn14": (1, 2, 3, 3, 3), "cnn22": (2, 3, 5, 5, 5)}
STAGE_DEPTHS = {f"se{name}": depths for name, depths in _PLAIN.items()} | _PLAIN
_WIDTHS = (16, 32, 64, 96, 128)
_STAGES_WITH_ATTENTION = (2, 3)


def secnn_body(name: str) -> nn.Module:
    layers: list[nn.Module] = []
    channels = 3
    for stage, (depth, width) in enumerate(zip(STAGE_DEPTHS[name], _WIDTHS, strict=True)):
        for layer in range(depth):
            convolution = nn.Conv2d(channels, width, 3, stride=1 if layer else 2, padding=1, bias=False)
            layers += [convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
            channels = width
        if stage in _STAGES_WITH_ATTENTION and name not in _PLAIN:
            layers.append(SqueezeExcite(width, rd_ratio=0.25))
    dense = [nn.Linear(channels, channels), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), *dense)
