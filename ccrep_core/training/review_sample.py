"""Picks the mined rows that CCRep reads. Defects are rare, so they are picked more often."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ccrep_core.models.trees import Array
from ccrep_core.training.mine_reviews import ReviewRow


@dataclass(frozen=True)
class Sample:
    """`weights` undo the uneven picking: each is how many rows this one stands for."""

    places: Array
    weights: Array


def sample_rows(rows: Sequence[ReviewRow], size: int) -> Sample:
    interest = np.array([_interest(row) for row in rows])
    odds = (size * interest / interest.sum()).clip(max=1)
    places = np.flatnonzero(np.random.default_rng(0).random(len(rows)) < odds)
    return Sample(places, 1 / odds[places])


def _interest(row: ReviewRow) -> float:
    if row.is_branch:
        return 0
    if row.defective or row.held is False:
        return 8
    if row.held:
        return 2
    return 1 if row.dossier.shape.written else 0.4
