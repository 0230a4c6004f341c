import numpy as np
import pytest

from edgeleaf.data.neighbours import distinct_pairs, nearest, unit_rows


@pytest.mark.parametrize("count", [3, 11, 2500])
def test_twins_are_found_at_any_size_even_beside_many_equal_vectors(count):
    rng = np.random.default_rng(0)
    originals = rng.normal(size=(count, 64))
    twins = originals + rng.normal(0, 0.02, originals.shape)
    vectors = unit_rows(np.vstack([originals, twins, np.zeros_like(twins)]))
    pairs = distinct_pairs(nearest(vectors, vectors, 12, checks=64, within=0.25))
    assert pairs[pairs[:, 0] < 2 * count].tolist() == [[number, count + number] for number in range(count)]
    assert len(pairs) <= 13 * count
