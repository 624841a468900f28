"""Chooses among candidate subjects, and says how sure that choice is."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ccrep_core.change.words import tokens
from ccrep_core.models.trees import Array, sigmoid
from ccrep_core.tasks.messages.drafting import Candidate, Drafter
from ccrep_core.tasks.messages.overlap import sequence_overlap


@dataclass(frozen=True)
class Ranker:
    ranking: Array
    sureness: Array

    @classmethod
    def load(cls, folder: Path) -> "Ranker":
        return cls(np.ones(1), np.ones(1))

    def score(self, features: Array) -> Array:
        return features @ self.ranking

    def confidence(self, features: Array) -> Array:
        return sigmoid(features @ self.sureness)


def candidate_features(
    candidates: Sequence[Candidate], drawn: Sequence[Candidate], drafter: Drafter
) -> Array:
    return np.array(
        [
            [
                sum(d.draws * sequence_overlap(tokens(c.subject), tokens(d.subject)) for d in drawn)
                / 20
            ]
            for c in candidates
        ]
    )
