import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from edgeleaf.imaging.policies import policy_view

NAMES = ["cassava", "secnn", "plankton"]


@pytest.mark.parametrize("name", NAMES)
def test_a_view_depends_on_the_generator_alone_in_any_thread(name):
    photo = np.random.default_rng(0).integers(0, 256, (70, 90, 3), np.uint8)
    original = photo.copy()

    def view(seed):
        return policy_view(name, photo, 48, np.random.default_rng(seed))

    alone = [view(seed) for seed in reversed(range(60))][::-1]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(alone, list(pool.map(view, range(60))))
    assert {(each.shape, each.dtype.name) for each in alone} == {((48, 48, 3), "uint8")}
    assert len({each.tobytes() for each in alone}) > 40
    assert np.array_equal(photo, original)


def test_the_studys_policy_turns_by_up_to_25_degrees_and_zooms_by_a_fifth():
    photo = np.zeros((128, 128, 3), np.uint8)
    photo[60:68, 24:104] = 255
    angles, lengths = [], []
    for seed in range(150):
        view = policy_view("secnn", photo, 128, np.random.default_rng(seed)).mean(axis=2)
        spreads, axes = np.linalg.eigh(np.cov(np.nonzero(view > (view.max() + view.min()) / 2)))
        angles.append(abs(np.degrees(np.arctan(axes[0, 1] / axes[1, 1]))))
        lengths.append(np.sqrt(12 * spreads[1]) / 80)
    assert max(angles) == pytest.approx(25, abs=2)
    assert (min(lengths), max(lengths)) == pytest.approx((0.8, 1.2), abs=0.04)


def test_half_the_gentle_views_are_exact_flips_and_turns():
    photo = np.random.default_rng(0).integers(0, 256, (48, 48, 3), np.uint8)
    exact = {np.rot90(side, turns).tobytes() for side in (photo, photo[::-1]) for turns in range(4)}
    views, again = (
        [policy_view("gentle", photo, 48, np.random.default_rng(seed)).tobytes() for seed in range(200)]
        for _ in range(2)
    )
    assert views == again
    assert exact <= set(views)
    assert sum(view in exact for view in views) == pytest.approx(100, abs=20)


def test_importing_the_policies_loads_neither_albumentations_nor_torch():
    check = "import sys, edgeleaf.imaging.policies; assert not {'albumentations', 'torch'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
