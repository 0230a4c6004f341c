"""The augmentation of the cassava, SE-CNN and plankton recipes, built from albumentations."""

import random
import threading
from functools import lru_cache
from typing import Any, Literal

import cv2
import numpy as np

from edgeleaf.imaging import Pixels

PolicyName = Literal["cassava", "secnn", "plankton", "gentle"]


def policy_view(name: PolicyName, pixels: Pixels, size: int, rng: np.random.Generator) -> Pixels:
    """A random `size` x `size` view of a photo, which depends on `rng` alone."""
    policy = _policy(name, size, threading.get_ident())
    policy.set_random_state(rng, random.Random(int(rng.integers(2**63))))
    return np.ascontiguousarray(policy(image=pixels)["image"])


@lru_cache(maxsize=64)
def _policy(name: PolicyName, size: int, thread: int) -> Any:
    """One for each `thread`, because a transform holds its random state."""
    import albumentations as A

    # Shrinking comes first: a warp cannot average areas, and the later steps get fewer pixels.
    whole = A.Resize(size, size, interpolation=cv2.INTER_AREA)
    if name == "cassava":
        steps = [
            A.RandomResizedCrop((size, size), scale=(0.3, 1), interpolation=cv2.INTER_AREA),
            A.D4(),
            A.Affine(
                scale=(0.9, 1.1),
                translate_percent=(-0.06, 0.06),
                rotate=(-45, 45),
                keep_ratio=True,
                border_mode=cv2.BORDER_REFLECT,
            ),
            A.HueSaturationValue(hue_shift_limit=4, sat_shift_limit=20, val_shift_limit=20),
            A.RandomBrightnessContrast(brightness_limit=0.1, contrast_limit=0.1),
            A.CoarseDropout((1, 4), (0.05, 0.12), (0.05, 0.12), fill=128),
        ]
    elif name == "secnn":
        steps = [
            whole,
            A.HorizontalFlip(),
            A.VerticalFlip(),
            # A warp softens the picture, so some views stay as sharp as the photos that the model will meet.
            A.Affine(scale=(0.8, 1.2), rotate=(-25, 25), keep_ratio=True, border_mode=cv2.BORDER_REFLECT),
            A.RandomBrightnessContrast(brightness_limit=0.2, contrast_limit=0.2),
            A.GaussNoise(std_range=(0.01, 0.04), p=0.25),
        ]
    elif name == "gentle":  # for short training, which has no time to learn from strong distortions
        steps = [
            whole,
            A.D4(),
            A.Affine(
                scale=(0.9, 1.1),
                translate_percent=(-0.04, 0.04),
                rotate=(-12, 12),
                border_mode=cv2.BORDER_REPLICATE,
            ),
        ]
    else:
        steps = [
            whole,
            A.HorizontalFlip(),
            A.Affine(
                scale=(1 / 1.3, 1.3),
                translate_percent=(-0.1, 0.1),
                rotate=(-180, 180),
                shear=(-10, 10),
                balanced_scale=True,
                border_mode=cv2.BORDER_REPLICATE,  # a mirrored border would show a second organism
                p=1,
            ),
        ]
    return A.Compose(steps)
