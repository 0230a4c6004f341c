"""What a student learns from: labelled photos, pseudo-labelled ones, and scenes without a leaf."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import softmax

from edgeleaf.compress.soft_labels import Cropper, soft_labels
from edgeleaf.data.cache import run_pixels
from edgeleaf.data.dataset import Dataset, Photo
from edgeleaf.data.load import find_unlabeled
from edgeleaf.data.synthetic import scene_without_leaf
from edgeleaf.imaging.augment import Crop, random_crop, training_view
from edgeleaf.imaging.camera import degrade
from edgeleaf.recipes.schema import Recipe, Student
from edgeleaf.runs import Run
from edgeleaf.training.feed import Example, Feed, Source
from edgeleaf.training.teachers import folded_photos

_LABEL_SMOOTHING = 0.02
_PHOTOS_PER_SCENE = 16
_CLOSING_FAULTS = 0.7


def unlabelled_pool(dataset: Dataset, settings: Student) -> list[Photo]:
    """The photos that get pseudo-labels. Test photos join only on request, and lose their labels here."""
    photos = dataset.subset("unlabeled")
    if settings.unlabeled:
        photos += find_unlabeled([Path(folder) for folder in settings.unlabeled], dataset)
    if settings.pseudo_label_test:
        photos += [replace(photo, label=None, split="unlabeled") for photo in dataset.subset("test")]
    labelled = {photo.digest for photo in dataset.subset("train", "val")}
    distinct = {photo.digest: photo for photo in photos if photo.digest not in labelled}
    return [distinct[digest] for digest in sorted(distinct)]


class Lessons:
    def __init__(self, run: Run, recipe: Recipe, dataset: Dataset, pool: list[Photo]) -> None:
        self.settings, self.dataset, self.pool = recipe.student, dataset, pool
        self.train = folded_photos(dataset)
        self.val = sorted(dataset.subset("val"), key=lambda photo: photo.digest)
        self.pixels = run_pixels(run, self.train + self.val + pool)
        self._cropper = Cropper(recipe.seed, self.settings.least_crop)
        self._classes = len(dataset.labels)
        taught = (self.train if self.settings.soft_share else []) + pool
        self._soft = {}
        if taught:
            logits = soft_labels(run, recipe, dataset, taught, self.pixels, self._cropper)
            self._soft = dict(zip(taught, softmax(logits / self.settings.temperature, axis=2), strict=True))

    def feed(self, size: int, seed: int, *, closing: bool = False, with_val: bool = False) -> Feed:
        """Batches for a student with `size` pixels a side and a last output for "none of these".

        `closing` batches are more like the photos that it will meet: whole, and less often faulty.
        """
        batch = self.settings.batch_size
        unlabelled = round(batch / 3) if self.pool else 0
        scenes = max(1, batch // _PHOTOS_PER_SCENE)
        # Validation photos join late, so they count double to catch up.
        labelled = self.train + self.val * 2 if with_val else self.train
        sources = [self._photos(labelled, batch - unlabelled - scenes, size, closing)]
        if unlabelled:
            sources.append(self._photos(self.pool, unlabelled, size, closing))
        return Feed([*sources, self._scenes(scenes, size)], seed)

    def _photos(self, photos: list[Photo], per_batch: int, size: int, closing: bool) -> Source:
        targets, settings = self.dataset.targets(photos), self.settings
        fault_share = settings.fault_share * (_CLOSING_FAULTS if closing else 1)

        def example(index: int, rng: np.random.Generator) -> Example:
            photo, target = photos[index], np.zeros(self._classes + 1, np.float32)
            soft_share = 0.0
            if photo in self._soft:
                number = 0 if closing else int(rng.integers(len(self._soft[photo])))
                crop = self._cropper(photo, number)
                soft_share = 1.0 if photo.label is None else settings.soft_share
                target[: self._classes] = soft_share * self._soft[photo][number]
            else:
                crop = Crop() if closing else random_crop(rng, settings.least_crop)
            if photo.label is not None:
                target[targets[index]] += 1 - soft_share
            view = training_view(self.pixels[photo], crop, size, fault_share, rng)
            return view, _smoothed(target)

        return Source(len(photos), per_batch, example)

    def _scenes(self, per_batch: int, size: int) -> Source:
        target = _smoothed(np.eye(self._classes + 1, dtype=np.float32)[-1])

        def example(_: int, rng: np.random.Generator) -> Example:
            scene = scene_without_leaf(size, rng)
            return degrade(scene, rng) if rng.random() < self.settings.fault_share else scene, target

        return Source(1, per_batch, example)


def _smoothed(target: np.ndarray) -> np.ndarray:
    """Bounded logits survive int8 better."""
    return target * (1 - _LABEL_SMOOTHING) + _LABEL_SMOOTHING / len(target)
