"""Training one member of the ensemble on every fold."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import nn

from edgeleaf.data.cache import PixelCache
from edgeleaf.data.dataset import Dataset, Photo
from edgeleaf.files import write_json
from edgeleaf.imaging.augment import random_crop, training_view
from edgeleaf.imaging.resize import preprocess
from edgeleaf.models.build import Network
from edgeleaf.models.frozen import fastest
from edgeleaf.models.store import Folds
from edgeleaf.models.weights import load_tensors, save_tensors
from edgeleaf.recipes.schema import Recipe, Teacher
from edgeleaf.training.calibration import Logits, accuracy, fit_temperature, unsure_threshold
from edgeleaf.training.device import training_device
from edgeleaf.training.feed import Example, Feed, Source
from edgeleaf.training.inference import outputs_over
from edgeleaf.training.loop import Schedule, fit
from edgeleaf.training.probe import fit_heads
from edgeleaf.training.thrift import crop_size, trainee

_LABEL_SMOOTHING = 0.05


def folded_photos(dataset: Dataset) -> list[Photo]:
    """The training photos, in the order of the saved out-of-fold rows. Renaming files does not change it."""
    return sorted(dataset.subset("train"), key=lambda photo: photo.digest)


def load_oof(folder: Path) -> Logits:
    return load_tensors(folder / "oof.safetensors")["logits"].numpy()


def train_teacher(
    teacher: Teacher, recipe: Recipe, dataset: Dataset, pixels: PixelCache, folder: Path, checkpoints: Path
) -> float:
    """Write the teacher into `folder`, and return its out-of-fold accuracy."""
    photos, classes = folded_photos(dataset), len(dataset.labels)
    targets, folds = dataset.targets(photos), np.array([photo.fold for photo in photos])

    def fresh(fold: int) -> Network:
        return trainee(teacher.model, classes, teacher.image_size, teacher, recipe.seed + fold)

    def look(network: nn.Module, chosen: list[Photo]) -> Logits:
        return outputs_over(
            network, chosen, lambda photo: preprocess(pixels[photo], teacher.image_size), teacher.title
        )

    if teacher.frozen:
        body = fresh(0).body
        features = look(fastest(body, teacher.image_size, training_device()), photos)
        heads, oof = fit_heads(features, targets, folds, recipe.folds, classes)
        network = Folds(body, heads)
    else:
        parts = [fresh(fold) for fold in range(recipe.folds)]
        network, size = Folds(nn.Identity(), list(parts)), crop_size(parts[0], teacher.image_size)
        oof = np.zeros((len(photos), classes), np.float32)
        for fold, part in enumerate(parts):
            seen = [photo for photo in photos if photo.fold != fold]
            feed = Feed([_hard_labels(teacher, dataset, seen, pixels, size)], recipe.seed + fold)
            epoch = math.ceil(len(seen) / teacher.batch_size)
            schedule = Schedule(teacher.steps_for(len(seen)), teacher.rate, epoch, teacher.weight_decay)
            title = f"{teacher.title}, fold {fold + 1} of {recipe.folds}"
            fit(part, feed, schedule, title=title, checkpoint=checkpoints / f"fold{fold}.safetensors")
            if held := [photo for photo in photos if photo.fold == fold]:
                oof[folds == fold] = look(part, held)

    temperature = fit_temperature(oof, targets)
    save_tensors(folder / "weights.safetensors", network.state_dict())
    save_tensors(folder / "oof.safetensors", {"logits": torch.from_numpy(oof)})
    threshold = unsure_threshold(oof, temperature, classes)
    write_json(folder / "teacher.json", {"temperature": temperature, "threshold": threshold})
    return accuracy(oof, targets)


def _hard_labels(
    teacher: Teacher, dataset: Dataset, photos: list[Photo], pixels: PixelCache, size: int
) -> Source:
    classes, targets = len(dataset.labels), dataset.targets(photos)
    rows = np.eye(classes, dtype=np.float32) * (1 - _LABEL_SMOOTHING) + _LABEL_SMOOTHING / classes

    def example(index: int, rng: np.random.Generator) -> Example:
        crop = random_crop(rng, teacher.least_crop)
        view = training_view(pixels[photos[index]], crop, size, teacher.fault_share, rng)
        return view, rows[targets[index]]

    return Source(len(photos), teacher.batch_size, example)
