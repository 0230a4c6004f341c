import numpy as np
import pytest

from edgeleaf.data.splits import deal_groups

SHARES = [0.7, 0.15, 0.15]


@pytest.mark.parametrize("seed", range(10))
def test_groups_stay_whole_classes_stay_in_proportion_and_order_is_irrelevant(seed):
    rng = np.random.default_rng(seed)
    class_of_group = np.repeat(np.arange(5), [1, 2, *rng.integers(3, 150, 3)])
    groups = np.repeat(np.arange(len(class_of_group)), rng.integers(1, 5, len(class_of_group)))
    classes, names = class_of_group[groups], groups.astype(str)
    parts = deal_groups(classes, names, SHARES, seed=seed, home=0)

    assert len(set(zip(groups, parts, strict=True))) == len(class_of_group)
    for number in range(5):
        held = np.bincount(parts[classes == number], minlength=3)
        assert held[0] > 0
        assert np.abs(held - held.sum() * np.array(SHARES)).max() <= 4
    order = rng.permutation(len(groups))
    assert (deal_groups(classes[order], names[order], SHARES, seed=seed, home=0) == parts[order]).all()
    assert (deal_groups(classes, names, SHARES, seed=seed + 1, home=0) != parts).any()
