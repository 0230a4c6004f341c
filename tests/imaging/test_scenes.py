import numpy as np
import pytest

from edgeleaf.imaging.scenes import scene_without_leaf


@pytest.mark.parametrize("size", [32, 61, 220])
def test_a_scene_follows_from_its_seed_and_leaves_the_donor_alone(size):
    donor = np.random.default_rng(0).integers(0, 256, (48, 48, 3), np.uint8)
    kept = donor.copy()
    for seed in range(40):
        first, again = (
            scene_without_leaf(size, np.random.default_rng(seed), lambda: donor) for _ in range(2)
        )
        assert (first.shape, first.dtype) == ((size, size, 3), np.uint8)
        assert np.array_equal(first, again)
    assert np.array_equal(donor, kept)
