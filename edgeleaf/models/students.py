"""The ladder of students: ever deeper cuts of one pretrained, int8-friendly network."""

from dataclasses import dataclass
from typing import Any

from torch import nn

from edgeleaf.models.cyclic import DESIGNS
from edgeleaf.models.secnn import STAGE_DEPTHS
from edgeleaf.recipes.schema import Student

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
_STEM_STAGES = 2


@dataclass(frozen=True)
class Rung:
    blocks: int  # inverted residual blocks kept, of 12
    image_size: int
    rate: float  # a deeper cut holds more pretrained knowledge, which a high rate would erase


# Fastest first. Saved runs name their student, so a rung's depth never changes.
LADDER = {
    "leaf-xs": Rung(blocks=5, image_size=112, rate=1.2e-3),
    "leaf-s": Rung(blocks=6, image_size=128, rate=1.2e-3),
    "leaf-m": Rung(blocks=8, image_size=144, rate=5e-4),
    "leaf-l": Rung(blocks=12, image_size=176, rate=3e-4),
}


@dataclass(frozen=True)
class Candidate:
    model: str
    image_size: int
    rate: float


def candidates(settings: Student) -> list[Candidate]:
    """The whole ladder, or the one model that the user named."""
    names = list(LADDER) if settings.model == "auto" else [settings.model]
    found = []
    for name in names:
        usual = LADDER.get(name) or _off_the_ladder(name)
        found.append(Candidate(name, settings.image_size or usual.image_size, settings.rate or usual.rate))
    return found


def _off_the_ladder(name: str) -> Rung:
    if name in DESIGNS:
        return Rung(0, image_size=DESIGNS[name].image_size, rate=2e-3)
    return Rung(0, image_size=160, rate=3e-3 if name in STAGE_DEPTHS else 3e-4)


def cut_body(backbone: Any, blocks: int) -> nn.Module:
    """The backbone up to `blocks`, then the widening half of the next block, which pools far better
    than a block's narrow linear output and is pretrained too."""
    stem = [backbone.conv_stem, backbone.bn1, *backbone.blocks[:_STEM_STAGES]]
    rest = [block for stage in backbone.blocks[_STEM_STAGES:] for block in stage]
    following = rest[blocks]
    widen = [following.dw_start, following.pw_exp] if hasattr(following, "pw_exp") else [following]
    return nn.Sequential(*stem, *rest[:blocks], *widen, nn.AdaptiveAvgPool2d(1), nn.Flatten())
