"""The cyclic network that won the National Data Science Bowl on plankton (Dieleman and others, 2015).

A photo's four quarter turns take four paths through the same layers, which are pooled at the end. Turning the
photo only swaps the paths, so the answer stays the same. A batch holds all of path 0, then of path 1, ...
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

TURNS = 4
LEAK = 1 / 3
_WIDEST_LAST_MAP = 6  # at larger image sizes, more pooling keeps the first dense layer from swelling


@dataclass(frozen=True)
class Design:
    stages: tuple[tuple[int, ...], ...]  # the filters of each convolution; a stage ends in pooling and a roll
    units: int  # in each of the two maxout layers
    dropout: float
    image_size: int
    quick: bool = False  # a strided first layer and batch norm, which pay on a short budget
    cyclic: bool = True
    learned_slopes: bool = False


_SIZES = {
    "cyclic": Design(((32, 16), (64, 32), (128, 128, 64), (256, 256, 128)), 512, 0.5, image_size=95),
    "cyclic-s": Design(((16,), (32, 32), (64, 32)), 256, 0.1, image_size=48, quick=True),
}
DESIGNS = {
    f"{prefix}{name}{suffix}": replace(design, cyclic=not prefix, learned_slopes=bool(suffix))
    for name, design in _SIZES.items()
    for prefix in ("", "non")
    for suffix in ("", "-prelu")
}


def _turned(maps: Tensor, turns: int) -> Tensor:
    """`rot90` of (B, H, W, C) maps, in operators that every converter knows."""
    if turns % 2:
        return maps.transpose(1, 2).flip(1 if turns % TURNS == 1 else 2)
    return maps.flip(1, 2) if turns % TURNS else maps


class CyclicSlice(nn.Module):
    def forward(self, images: Tensor) -> Tensor:  # (B, C, S, S) -> (4B, C, S, S)
        maps = images.permute(0, 2, 3, 1)
        return torch.cat([_turned(maps, turns) for turns in range(TURNS)]).permute(0, 3, 1, 2)


class CyclicRoll(nn.Module):
    """Gives each path the maps of the other three, turned to match its own: four times the features from
    the same filters."""

    def forward(self, features: Tensor) -> Tensor:  # (4B, C, S, S) -> (4B, 4C, S, S)
        maps = features.permute(0, 2, 3, 1)
        paths = maps.chunk(TURNS)
        others = [_turned(torch.cat(paths[by:] + paths[:by]), -by) for by in range(1, TURNS)]
        return torch.cat([maps, *others], dim=3).permute(0, 3, 1, 2)


class CyclicPool(nn.Module):
    """The root mean square over the paths."""

    def forward(self, features: Tensor) -> Tensor:  # (4B, F) -> (B, F)
        paths = features.float().reshape(TURNS, -1, features.shape[1])
        return ((paths * paths).mean(dim=0) + 1e-6).sqrt()  # the root has no slope at zero


class Maxout(nn.Module):
    def forward(self, pieces: Tensor) -> Tensor:  # (B, 2F) -> (B, F)
        return torch.maximum(*pieces.chunk(2, dim=1))


class CyclicBody(nn.Sequential):
    # As timm marks it: the dense layer reads whole maps, so training may not use smaller crops.
    pretrained_cfg = {"fixed_input_size": True}  # noqa: RUF012


def cyclic_body(design: Design, image_size: int) -> nn.Module:
    """Each window that halves a map is 3 wide on an odd side and even on an even one. It then covers both
    edges alike, and the maps that a roll brings together line up pixel for pixel."""
    layers: list[nn.Module] = [CyclicSlice()] if design.cyclic else []
    channels, side = 3, image_size
    for stage, widths in enumerate(design.stages):
        for place, width in enumerate(widths):
            kernel, stride = (4 + side % 2, 2) if design.quick and stage == place == 0 else (3, 1)
            layers.append(nn.Conv2d(channels, width, kernel, stride, padding=1, bias=not design.quick))
            channels, side = width, side // stride
            if place == len(widths) - 1:
                # Pooling before the activation leaves it a quarter of the work.
                last = stage == len(design.stages) - 1
                while True:
                    layers.append(nn.MaxPool2d(2 + side % 2, stride=2))
                    side //= 2
                    if not last or side <= _WIDEST_LAST_MAP:
                        break
            if design.quick:
                layers.append(nn.BatchNorm2d(width))
            layers.append(nn.PReLU(width, LEAK) if design.learned_slopes else nn.LeakyReLU(LEAK))
        if design.cyclic:
            layers.append(CyclicRoll())
            channels *= TURNS
    layers += [nn.Flatten(), *_maxout(channels * side**2, design)]
    if design.cyclic:
        layers.append(CyclicPool())
    body = CyclicBody(*layers, *_maxout(design.units, design), nn.Dropout(design.dropout))
    body.apply(_initialise)
    return body


def _maxout(inputs: int, design: Design) -> list[nn.Module]:
    norm = [nn.BatchNorm1d(2 * design.units)] if design.quick else []
    return [nn.Dropout(design.dropout), nn.Linear(inputs, 2 * design.units), *norm, Maxout()]


def _initialise(layer: nn.Module) -> None:
    if isinstance(layer, nn.Conv2d | nn.Linear):
        gain = nn.init.calculate_gain("leaky_relu", LEAK) if isinstance(layer, nn.Conv2d) else 1
        nn.init.orthogonal_(layer.weight, gain)
        if layer.bias is not None:
            nn.init.zeros_(layer.bias)
