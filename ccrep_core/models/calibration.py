"""Turns scores into probabilities and percentiles."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from ccrep_core.models.trees import Array, sigmoid

_FEWEST_POSITIVES = 10
_PRIOR = np.diag([20.0, 2.0])  # How firmly the slope stays near 1, and the shift near 0.


class Calibration(Struct, frozen=True):
    slope: float = 1.0
    shift: float = 0.0

    def __call__(self, logits: Array | float) -> Array:
        return sigmoid(self.slope * np.asarray(logits) + self.shift)


def fit_calibration(logits: Array, labels: Array) -> Calibration:
    """Platt scaling that leaves the logits alone until the labels say otherwise."""
    if labels.sum() < _FEWEST_POSITIVES:
        return Calibration()
    rows, start = np.column_stack([logits, np.ones(len(logits))]), np.array([1.0, 0.0])
    fitted = start.copy()
    for _ in range(40):  # Newton's method, in steps short enough to be safe far from the optimum.
        odds = sigmoid(rows @ fitted)
        slope = rows.T @ (odds - labels) + _PRIOR @ (fitted - start)
        step = np.linalg.solve((rows.T * odds * (1 - odds)) @ rows + _PRIOR, slope)
        fitted -= step / max(1, 2 * np.abs(step).max())
    return Calibration(max(float(fitted[0]), 0.1), float(fitted[1]))


def quantiles_of(scores: Array) -> tuple[float, ...]:
    return tuple(np.percentile(scores, np.arange(100) + 0.5).tolist())


def percentile_of(score: float, quantiles: Sequence[float] | Array) -> int:
    """Among equals, a score takes the lowest place."""
    return int(np.searchsorted(quantiles, score))
