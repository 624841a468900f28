"""A window of ancestors as arrays. Everything that history tells a model is computed from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ccrep_core.history.entry import Entry, key

Array = NDArray[Any]


def keys(texts: Iterable[str]) -> Array:
    return np.fromiter(map(key, texts), np.uint32)


@dataclass(frozen=True)
class Bags:
    """A set of hashes for each commit, laid end to end."""

    values: Array
    sizes: Array

    @classmethod
    def unpack(cls, packed: Sequence[bytes]) -> "Bags":
        sizes = np.fromiter(map(len, packed), np.intp, len(packed)) // 4
        return cls(np.frombuffer(b"".join(packed), np.uint32), sizes)

    def totals(self, amounts: Array) -> Array:
        """For each commit, the sum of its values' `amounts`."""
        totals, filled = np.zeros(len(self.sizes)), self.sizes > 0
        totals[filled] = np.add.reduceat(amounts, (self.sizes.cumsum() - self.sizes)[filled])
        return totals

    def take(self, chosen: Array) -> "Bags":
        return Bags(self.values[np.repeat(chosen, self.sizes)], self.sizes[chosen])

    def find(self, wanted: Array) -> tuple[Array, Array]:
        """Every pair of a commit and a place in `wanted` whose hash it holds, newest first."""
        sieve = np.zeros(1 << 16, bool)
        sieve[wanted.astype(np.uint16)] = True
        likely = np.flatnonzero(sieve.take(self.values.astype(np.uint16)))
        order = np.argsort(wanted)
        places = order[np.searchsorted(wanted[order], self.values[likely]) % max(len(order), 1)]
        found = wanted[places] == self.values[likely]
        return np.searchsorted(self.sizes.cumsum(), likely[found], "right"), places[found]


class Past:
    """Commits, newest first. `complete` is False while the index is still being built."""

    def __init__(self, entries: Sequence[Entry], complete: bool = True) -> None:
        self.entries = entries
        self.complete = complete
        self._source: tuple[Past, Array] | None = None
        self._columns: dict[str, Array] = {}
        self._bags: dict[str, Bags] = {}

    def __len__(self) -> int:
        return len(self.entries)

    def take(self, chosen: Array) -> "Past":
        """The commits where `chosen` is True. It shares this one's work of making arrays."""
        part = Past(self._objects[chosen], self.complete)  # type: ignore[arg-type]
        part._source = self, chosen
        return part

    def column(self, field: str) -> Array:
        """One of `Entry`'s numbers or flags, for every commit."""
        if field not in self._columns:
            self._columns[field] = (
                self._source[0].column(field)[self._source[1]]
                if self._source
                else np.array([getattr(entry, field) for entry in self.entries], np.int64)
            )
        return self._columns[field]

    def bags(self, field: str) -> Bags:
        """One of `Entry`'s sets of hashes, for every commit."""
        if field not in self._bags:
            self._bags[field] = (
                self._source[0].bags(field).take(self._source[1])
                if self._source
                else Bags.unpack([getattr(entry, field) for entry in self.entries])
            )
        return self._bags[field]

    @cached_property
    def _objects(self) -> Array:
        return np.fromiter(self.entries, object, len(self.entries))
