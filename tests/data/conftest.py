from itertools import count

import cv2
import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def put():
    """Write a photo that is unlike any other that this test writes."""
    seeds = count()

    def write(path):
        rng = np.random.default_rng(next(seeds))
        pixels = cv2.resize(rng.integers(256, size=(16, 16, 3), dtype=np.uint8), (128, 112))
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path, "JPEG", quality=92)
        return path

    return write


@pytest.fixture
def classes(put):
    """Write class folders: `classes(folder, rust=8, healthy=8)`."""

    def write(folder, **sizes):
        for label, size in sizes.items():
            for number in range(size):
                put(folder / label / f"{number}.jpg")
        return folder

    return write


@pytest.fixture
def touch(tmp_path):
    """Make empty files, which is enough for what only lists them."""

    def make(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        return tmp_path

    return make
