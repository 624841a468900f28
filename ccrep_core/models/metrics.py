"""How good a score is. In numpy, as `ccrep backtest` must work without the training extra."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from ccrep_core.models.trees import Array

Measure = Callable[[Array], float]  # Of the rows at these places.

_BINS = 10
_RESAMPLES = 500


class Bin(Struct, frozen=True):
    predicted: float
    observed: float
    count: int


def auc(scores: Array, labels: Array) -> float:
    """The chance that a positive outscores a negative. A tie counts half."""
    negatives, positives = np.sort(scores[labels == 0]), scores[labels == 1]
    below = sum(np.searchsorted(negatives, positives, side) for side in ("left", "right"))
    return float(np.sum(below) / (2 * len(positives) * len(negatives)))


def mean_auc(scores: Array, labels: Array, groups: Array) -> Measure:
    return mean_over(groups, lambda rows: 100 * auc(scores[rows], labels[rows]))


def auc_interval(scores: Array, labels: Array) -> tuple[float, float]:
    return interval(lambda rows: auc(scores[rows], labels[rows]), labels)


def mean_over(groups: Array, measure: Measure) -> Measure:
    """The mean of its value in each group, such as a project or a fold."""
    names = np.unique(groups)
    return lambda rows: float(np.mean([measure(rows[groups[rows] == name]) for name in names]))


def interval(measure: Measure, strata: Array) -> tuple[float, float]:
    """A 95% bootstrap interval."""
    low, high = np.percentile(resampled(measure, strata, _RESAMPLES), [2.5, 97.5])
    return float(low), float(high)


def resampled(measure: Measure, strata: Array, count: int) -> Array:
    """Its values on bootstrap samples, in which each stratum keeps its size."""
    chance = np.random.default_rng(0)
    groups = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    samples = (np.concatenate([chance.choice(g, len(g)) for g in groups]) for _ in range(count))
    return np.array([*map(measure, samples)])


def reliability(odds: Array, labels: Array) -> tuple[Bin, ...]:
    """Ten bins of equal size, from the lowest odds to the highest."""
    parts = np.array_split(np.argsort(odds, kind="stable"), min(_BINS, len(odds)))
    return tuple(Bin(float(odds[p].mean()), float(labels[p].mean()), len(p)) for p in parts)


def calibration_error(odds: Array, labels: Array) -> float:
    bins = reliability(odds, labels)
    return sum(abs(one.predicted - one.observed) * one.count for one in bins) / len(odds)


def caught(scores: Array, labels: Array, costs: Array, efforts: Array) -> Array:
    """The share of positives found, highest score first, within each share of the total cost."""
    order = np.lexsort((costs, -scores))
    spent, found = (np.r_[0, values[order].cumsum()] / values.sum() for values in (costs, labels))
    return np.interp(efforts, spent, found)
