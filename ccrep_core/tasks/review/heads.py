"""From features and CCRep's verdicts to the scores. Everything here is plain arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from ccrep_core.models.saved import read_arrays, write_arrays
from ccrep_core.models.trees import Array, Trees
from ccrep_core.tasks.review.dossier import Dossier
from ccrep_core.tasks.review.features import change_features, fit_features, size_of


class Features:
    """A row for each dossier."""

    def __init__(self, dossiers: Sequence[Dossier]) -> None:
        self.dossiers = dossiers
        self.names = list(change_features(dossiers[0]))
        self.rows = np.array([[*change_features(d).values()] for d in dossiers], np.float32)
        self.sizes = np.array([size_of(dossier) for dossier in dossiers])
        self.commits = np.array([max(dossier.commits, 1) for dossier in dossiers])

    @cached_property
    def fit(self) -> Array:
        return np.array([[*fit_features(dossier).values()] for dossier in self.dossiers])


@dataclass(frozen=True)
class SizeAndTrees:
    """A logit: a line through the change's size, and trees that correct it."""

    slopes: Array
    trees: Trees

    def __call__(self, features: Features) -> Array:
        return features.sizes @ self.slopes + self.trees(features.rows)


@dataclass(frozen=True)
class Heads:
    risk: SizeAndTrees
    holding: SizeAndTrees
    hunks: Trees
    usual_size: Array  # The mean of `Features.sizes`.
    risk_blend: Array  # Of CCRep's correction, and 1.
    range_blend: Array  # Of the risk, the log of the number of commits, and 1.
    probe: Array  # Of `probe_inputs`: the logit that a patch passes its tests.
    correctness_blend: Array  # Of `holding`, CCRep's correction, the probe, and 1.
    commit_quantiles: Array
    range_quantiles: Array
    usual_correctness: Array

    @classmethod
    def load(cls, folder: Path) -> "Heads":
        arrays = read_arrays(folder, "heads")
        risk, holding = (_size_and_trees(arrays, name) for name in ("risk", "holding"))
        plain = (arrays[field.name] for field in fields(cls)[3:])
        return cls(risk, holding, Trees.from_arrays(arrays, "hunks"), *plain)

    def save(self, folder: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[3:]}
        for name, model in (("risk", self.risk), ("holding", self.holding)):
            arrays |= {f"{name}.slopes": model.slopes, **model.trees.to_arrays(name)}
        write_arrays(folder, "heads", arrays | self.hunks.to_arrays("hunks"))

    def risk_logits(self, features: Features, outcomes: Array | None = None) -> Array:
        """`outcomes` are CCRep's. Without them, this is the score from the features alone."""
        logits = self.risk(features)
        if outcomes is not None:
            logits = logits + with_one(outcomes[:, 0]) @ self.risk_blend
        as_range = with_one(logits, np.log(features.commits)) @ self.range_blend
        return np.where(features.commits > 1, as_range, logits)

    def correctness_logits(self, features: Features, outcomes: Array, vectors: Array) -> Array:
        passing = probe_inputs(features, vectors) @ self.probe
        return with_one(self.holding(features), outcomes[:, 1], passing) @ self.correctness_blend

    def contributions(self, features: Features, row: int) -> dict[str, float]:
        size = float((features.sizes[row] - self.usual_size) @ self.risk.slopes)
        pushes = self.risk.trees.contributions(features.rows[row]).tolist()
        return {"size": size, **dict(zip(features.names, pushes, strict=True))}


def probe_inputs(features: Features, vectors: Array) -> Array:
    """`vectors` holds CCRep's vector and the pooled encodings, side by side."""
    return with_one(features.fit, vectors)


def with_one(*columns: Array) -> Array:
    return np.column_stack([*columns, np.ones(len(columns[0]))])


def _size_and_trees(arrays: Mapping[str, Array], name: str) -> SizeAndTrees:
    return SizeAndTrees(arrays[f"{name}.slopes"], Trees.from_arrays(arrays, name))
