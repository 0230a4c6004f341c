"""A little more distillation for a finished model, as quantisation-aware training needs."""

from pathlib import Path

import numpy as np
from torch import nn

from edgeleaf.compress.lessons import Lessons, unlabelled_pool
from edgeleaf.data.dataset import read_dataset
from edgeleaf.models.execution import outputs
from edgeleaf.recipes.schema import Recipe
from edgeleaf.runs import Run
from edgeleaf.training.loop import Schedule, fit


def finetune(run: Run, network: nn.Module, *, image_size: int, steps: int, rate: float) -> None:
    """Train `network` in place. It sees no validation photo, because those judge the result."""
    recipe, dataset = Recipe(**run.manifest.recipe), read_dataset(run)
    lessons = Lessons(
        run, recipe, dataset, unlabelled_pool(dataset, recipe.student) if _pool_remains(recipe) else []
    )
    width = outputs(network, np.zeros((1, image_size, image_size, 3), np.uint8)).shape[1]
    feed = lessons.feed(image_size, recipe.seed, with_none=width > len(dataset.labels))
    fit(network, feed, Schedule(steps, rate, steps, head_rate=rate), title="Fine-tuning")


def _pool_remains(recipe: Recipe) -> bool:
    return all(Path(folder).exists() for folder in recipe.student.unlabeled)
