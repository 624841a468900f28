"""Chooses among candidate subjects, and says how sure that choice is."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ccrep_core.models.saved import read_arrays, write_arrays
from ccrep_core.models.trees import sigmoid

# How much ROUGE-L, from 0 to 1, a sure truth is worth beside a sure falsehood.
WORTH_OF_TRUTH = 0.28

Weights = Mapping[str, float]


class Verdict(NamedTuple):
    worth: float
    confidence: float


@dataclass(frozen=True)
class Ranker:
    """Two linear models over the signals, by name; `truth` also has a `bias`.

    `overlap` predicts ROUGE-L with the author's subject, and `truth` the logit that a subject
    states nothing false.
    """

    overlap: Weights
    truth: Weights

    @classmethod
    def load(cls, folder: Path) -> "Ranker":
        arrays = read_arrays(folder, "ranker")
        overlap, truth = (
            {key.removeprefix(part): float(w) for key, w in arrays.items() if key.startswith(part)}
            for part in ("overlap.", "truth.")
        )
        return cls(overlap, truth)

    def save(self, folder: Path) -> None:
        parts = {"overlap": self.overlap, "truth": self.truth}
        arrays = {f"{p}.{name}": np.array(w) for p in parts for name, w in parts[p].items()}
        write_arrays(folder, "ranker", arrays)

    def __call__(self, signals: Weights) -> Verdict:
        confidence = float(sigmoid(_linear(self.truth, signals)))
        return Verdict(_linear(self.overlap, signals) + WORTH_OF_TRUTH * confidence, confidence)


def _linear(weights: Weights, signals: Weights) -> float:
    return sum(w * (1 if name == "bias" else signals[name]) for name, w in weights.items())
