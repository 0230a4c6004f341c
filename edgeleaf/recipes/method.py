"""How the training loop optimises a network."""

from typing import Literal

from edgeleaf.recipes.base import Settings, optional


class Method(Settings):
    loss: Literal["cross_entropy", "focal", "bi_tempered", "taylor"] = optional("cross_entropy")
    optimizer: Literal["adamw", "adam", "sgd"] = optional("adamw")
    schedule: Literal["cosine", "step", "plateau"] = optional("cosine")
    sam_radius: float = optional(0.0, ge=0)
    accumulate: int = optional(1, ge=1)
    patience: int | None = optional(None, ge=1)
    keep_best: bool = optional(False)
