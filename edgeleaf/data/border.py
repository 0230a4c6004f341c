"""How well the background alone gives the class away."""

import numpy as np
from numpy.typing import NDArray

from edgeleaf.imaging import Pixels

MAX_PHOTOS = 3000  # on each side; more barely move the score


def border_score(
    train: Pixels, train_classes: NDArray[np.int64], val: Pixels, val_classes: NDArray[np.int64]
) -> dict[str, float] | None:
    """Balanced validation accuracy of a forest that sees only the corners and the middles of the edges."""
    from sklearn.ensemble import ExtraTreesClassifier  # slow to import

    present = np.unique(val_classes)
    if len(present) < 2 or len(val) < 20 or not len(train):  # fewer photos give only noise
        return None
    forest = ExtraTreesClassifier(40, min_samples_leaf=2, class_weight="balanced", random_state=0)
    guesses = forest.fit(_border(train), train_classes).predict(_border(val))
    recalls = [np.mean(guesses[val_classes == number] == number) for number in present]
    return {"accuracy": float(np.mean(recalls)), "chance": 1 / len(present), "photos": len(val)}


def _border(thumbnails: Pixels) -> NDArray[np.float32]:
    last = thumbnails.shape[1] - 1
    stops = (0, last // 2, last)
    rows, columns = zip(*((y, x) for y in stops for x in stops if last in (y, x) or 0 in (y, x)), strict=True)
    colours = thumbnails[:, rows, columns].astype(np.float32)  # (B, 8, 3)
    tints = colours - colours.mean(axis=2, keepdims=True)
    return np.hstack([colours.mean(axis=2), tints.reshape(len(colours), -1)])
