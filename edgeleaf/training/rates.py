"""The learning rate at each step, as a share of its peak."""

import math
from dataclasses import dataclass

from edgeleaf.recipes.method import Method

_PLATEAU_EPOCHS = 3
_STEP_LEVELS = 3


@dataclass
class Standing:
    """How far a training has come, and what its validation scores have shown."""

    step: int = 0
    best_score: float = -math.inf
    stale_epochs: int = 0  # since the best score
    plateaus: int = 0

    def record(self, score: float, method: Method) -> bool:
        """Take an epoch's score, and say whether it is the best so far."""
        if score > self.best_score:
            self.best_score, self.stale_epochs = score, 0
            return True
        self.stale_epochs += 1
        if self.stale_epochs % (method.decay_epochs or _PLATEAU_EPOCHS) == 0:
            self.plateaus += 1
        return False

    def out_of_patience(self, method: Method) -> bool:
        return method.patience is not None and self.stale_epochs >= method.patience


def rate_factor(method: Method, standing: Standing, steps: int, steps_per_epoch: int) -> float:
    step = standing.step
    if method.schedule == "plateau":
        return method.rate_decay**standing.plateaus
    if method.schedule == "step":
        level = method.decay_epochs * steps_per_epoch if method.decay_epochs else steps / _STEP_LEVELS
        return method.rate_decay ** (step // level)
    warmup = min(1.0, (step + 1) / (method.warmup * steps)) if method.warmup else 1.0
    return warmup * (1 + math.cos(math.pi * step / steps)) / 2
