"""Boosted trees as plain arrays, so that serving needs neither LightGBM nor pickle."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Trees:
    """The nodes of all trees, end to end. A leaf is its own child.

    `value` is what a row would score if it stopped at that node.
    """

    roots: Array  # [trees]
    feature: Array  # [nodes]
    threshold: Array  # [nodes]
    children: Array  # [nodes, 2]: where to go at or below the threshold, and above it
    value: Array  # [nodes]

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], name: str) -> "Trees":
        return cls(*(arrays[f"{name}.{field.name}"] for field in fields(cls)))

    def to_arrays(self, name: str) -> dict[str, Array]:
        return {f"{name}.{field.name}": getattr(self, field.name) for field in fields(self)}

    def __call__(self, rows: Array) -> Array:
        *_, leaves = self._descend(rows)
        return self.value[leaves].sum(axis=1, dtype=np.float64)

    def contributions(self, row: Array) -> Array:
        """How far each feature moved one row's score: each step counts for the feature it asked."""
        path = np.concatenate(list(self._descend(row[None])))
        steps = np.diff(self.value[path], axis=0)
        return np.bincount(self.feature[path[:-1]].ravel(), steps.ravel(), len(row))

    def _descend(self, rows: Array) -> Iterator[Array]:
        flat, children = rows.astype(np.float32).ravel(), self.children.ravel()
        starts = np.arange(len(rows))[:, None] * rows.shape[1]
        nodes = np.tile(self.roots, (len(rows), 1))  # [rows, trees]
        while True:
            yield nodes
            above = flat.take(starts + self.feature.take(nodes)) > self.threshold.take(nodes)
            following = children.take(2 * nodes + above)
            if np.array_equal(following, nodes):
                return
            nodes = following


def sigmoid(logits: Array | float) -> Array:
    return 0.5 * (1 + np.tanh(np.asarray(logits) / 2))
