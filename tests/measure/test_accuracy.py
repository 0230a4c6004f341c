import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from edgeleaf.measure.accuracy import answered, answered_curve, calibration_error, score, wilson_interval


def guesses(seed, photos=200, classes=5):
    rng = np.random.default_rng(seed)
    targets = rng.integers(classes, size=photos)
    scores = rng.random((photos, classes)) + 0.5 * np.eye(classes)[targets]
    return scores / scores.sum(axis=1, keepdims=True), targets


@pytest.mark.parametrize(("correct", "total"), [(0, 1), (0, 50), (7, 20), (128, 133), (316, 316)])
def test_the_interval_is_wilsons(correct, total):
    low, high = wilson_interval(correct, total)
    assert (low, high) == pytest.approx(binomtest(correct, total).proportion_ci(method="wilson"), abs=1e-6)
    assert 0 <= low <= correct / total <= high <= 1


@pytest.mark.parametrize("seed", range(5))
def test_figures_agree_with_scikit_learn(seed):
    probabilities, targets = guesses(seed)
    best = probabilities.argmax(axis=1)
    figures = score(probabilities, targets, list("abcde"))
    assert figures["accuracy"] == pytest.approx(metrics.accuracy_score(targets, best))
    assert figures["macro_f1"] == pytest.approx(metrics.f1_score(targets, best, average="macro"))
    assert figures["log_loss"] == pytest.approx(metrics.log_loss(targets, probabilities))
    assert figures["confusion"] == metrics.confusion_matrix(targets, best).tolist()
    for name, reference in (("precision", metrics.precision_score), ("recall", metrics.recall_score)):
        ours = [row[name] for row in figures["per_class"].values()]
        assert ours == pytest.approx(reference(targets, best, average=None))


def test_a_class_without_photos_has_no_figures_and_stays_out_of_macro_f1():
    figures = score(np.eye(3)[[0, 1]], np.array([0, 1]), list("abc"))
    assert figures["macro_f1"] == 1
    assert figures["per_class"]["c"] == {"photos": 0, "precision": None, "recall": None, "f1": None}


def test_a_score_of_zero_gives_a_finite_log_loss():
    assert 10 < score(np.array([[1.0, 0.0]]), np.array([1]), list("ab"))["log_loss"] < 20


def test_calibration_error_does_not_let_gaps_cancel():
    probabilities = np.array([[0.9, 0.1]] * 10 + [[0.6, 0.4]] * 10)
    targets = np.array([0] * 7 + [1] * 3 + [0] * 8 + [1] * 2)
    assert calibration_error(probabilities, targets) == pytest.approx(0.2)


def test_a_score_at_the_threshold_is_an_answer():
    probabilities, targets = np.array([[0.5, 0.1], [0.4, 0.1]]), np.array([0, 1])
    assert answered(probabilities, targets, 0.5) == {"threshold": 0.5, "answered": 0.5, "accuracy": 1}
    assert answered(probabilities, targets, 0.9)["accuracy"] is None


def test_the_curve_starts_with_every_photo_and_answers_fewer():
    shares = [point["answered"] for point in answered_curve(*guesses(0))]
    assert shares[0] == 1
    assert shares == sorted(set(shares), reverse=True)
