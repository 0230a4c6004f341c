"""Member weights, fitted on out-of-fold predictions."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from edgeleaf.training.calibration import Logits, Targets, smoothed

_LEAST_WEIGHT = 0.1


def fit_weights(logits: Logits, targets: Targets) -> tuple[NDArray[np.float64], float]:
    """For calibrated `logits` of shape (members, photos, classes): weights that sum to 1, and the
    temperature of their weighted sum. A member too weak to be worth running gets exactly 0."""
    wanted = smoothed(targets, logits.shape[2])

    def loss(scales: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        log_scores = log_softmax(np.tensordot(scales, logits, axes=1), axis=1)
        slope = np.einsum("mpc,pc->m", logits, np.exp(log_scores) - wanted)
        return -float((wanted * log_scores).sum()) / len(targets), slope / len(targets)

    kept = np.ones(len(logits), bool)
    while True:
        bounds = [(1e-3, 4) if keep else (0, 0) for keep in kept]
        scales = minimize(loss, kept / kept.sum(), jac=True, bounds=bounds).x
        weights = scales / scales.sum()
        weakest = np.where(kept, weights, np.inf).argmin()
        if weights[weakest] >= min(_LEAST_WEIGHT, 0.5 / len(logits)):
            return weights, float(1 / scales.sum())
        kept[weakest] = False
