"""How the training loop optimises a network."""

from typing import Literal

from edgeleaf.recipes.base import Settings, optional


class Method(Settings):
    loss: Literal["cross_entropy", "focal", "bi_tempered", "taylor"] = optional("cross_entropy")
    focal_gamma: float = optional(2.0, ge=0)
    tempered_t1: float = optional(0.8, ge=0, le=1)
    tempered_t2: float = optional(1.2, ge=1, le=4)
    taylor_terms: int = optional(2, ge=1, le=100)
    optimizer: Literal["adamw", "adam", "sgd"] = optional("adamw")
    momentum: float = optional(0.9, gt=0, lt=1)
    sam_radius: float = optional(0.0, ge=0)
    accumulate: int = optional(1, ge=1)
    schedule: Literal["cosine", "step", "plateau"] = optional("cosine")
    warmup: float = optional(0.08, ge=0, lt=1)
    rate_decay: float = optional(0.3, gt=0, le=1)
    decay_epochs: int | None = optional(None, ge=1)
    patience: int | None = optional(None, ge=1)
    keep_best: bool = optional(False)

    @property
    def needs_judge(self) -> bool:
        """Whether validation scores steer the training."""
        return self.schedule == "plateau" or self.patience is not None or self.keep_best
