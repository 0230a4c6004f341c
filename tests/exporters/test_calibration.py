import numpy as np
import pytest
from scipy.special import softmax

from edgeleaf.exporters.calibration import clipped_ranges, full_ranges, logit_shift, reclipped


def probe(values):
    return {"x": values}


def squared_error(values, low, high):
    step = (high - low) / 255
    return np.square((values.clip(low, high) / step).round() * step - values).mean()


@pytest.mark.parametrize("seed", range(5))
def test_clipping_lowers_the_error_of_long_tails(seed):
    values = np.random.default_rng(seed).laplace(size=(50, 20_000)).astype(np.float32)
    values[0, 0] = 40
    full, clipped = full_ranges(probe, values), clipped_ranges(probe, values)
    assert full["x"] == (values.min(), 40)
    assert full["x"][0] <= clipped["x"][0] < 0 < clipped["x"][1] < 40
    assert squared_error(values, *clipped["x"]) < 0.8 * squared_error(values, *full["x"])
    assert reclipped(full, clipped, 0) == full
    assert reclipped(full, clipped, 1)["x"] == pytest.approx(clipped["x"])


@pytest.mark.parametrize("value", [0, 3, -3])
def test_a_constant_tensor_gets_a_range_that_holds_it_and_zero(value):
    low, high = clipped_ranges(probe, np.full((2, 8), value, np.float32))["x"]
    assert low <= min(value, 0) <= max(value, 0) <= high
    assert low < high


def test_logit_shift_undoes_a_lean():
    logits, lean = np.random.default_rng(0).normal(size=(20, 3)), np.array([1, -0.25, -0.75])
    shift = logit_shift(softmax(logits, axis=1), softmax(logits + lean, axis=1))
    assert shift == pytest.approx(-lean)
