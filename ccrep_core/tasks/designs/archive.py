"""The training commits that a retrieving design keeps, and the search among them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from ccrep_core.change.excerpt import excerpt
from ccrep_core.models.saved import read_arrays, read_json, write_arrays, write_json
from ccrep_core.models.trees import Array
from ccrep_core.tasks.designs.example import Example, signed_lines

Lines = list[tuple[str, list[str]]]  # Each one's sign and words.

T = TypeVar("T")

_CHARACTERS = 4000


@dataclass(frozen=True)
class Archive:
    diffs: list[Lines]
    messages: list[str]

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Archive":
        return cls([*map(lines_of, examples)], [example.message for example in examples])

    @classmethod
    def load(cls, folder: Path) -> "Archive":
        symbols, arrays = read_json(folder, "vocabulary", list[str]), read_arrays(folder, "model")
        words = [symbols[n] for n in arrays["words"].tolist()]
        lines = [(line[0], line[1:]) for line in _cut(words, arrays["line_lengths"])]
        return cls(_cut(lines, arrays["diff_lengths"]), read_json(folder, "messages", list[str]))

    def save(self, folder: Path) -> None:
        lines = [[sign, *words] for diff in self.diffs for sign, words in diff]
        ids: dict[str, int] = {}
        columns = {
            "words": [ids.setdefault(word, len(ids)) for line in lines for word in line],
            "line_lengths": [*map(len, lines)],
            "diff_lengths": [*map(len, self.diffs)],
        }
        write_arrays(folder, "model", {k: np.array(v, np.int32) for k, v in columns.items()})
        write_json(folder, "vocabulary", [*ids])
        write_json(folder, "messages", self.messages)


def lines_of(example: Example) -> Lines:
    return [*signed_lines(excerpt(example.change, _CHARACTERS))]


class CosineIndex:
    """Finds the nearest bags of terms. `weigh` takes a term's count, and its share of the bags."""

    def __init__(
        self, bags: Iterable[Iterable[str]], weigh: Callable[[Array, Array], Array]
    ) -> None:
        self._weigh, self._ids = weigh, dict[str, int]()
        rows, terms, counts = np.array(
            [
                (row, self._ids.setdefault(term, len(self._ids)), count)
                for row, bag in enumerate(bags)
                for term, count in Counter(bag).items()
            ]
        ).T
        self._size, uses = rows[-1] + 1, np.bincount(terms)
        self._shares = uses / self._size
        weights = weigh(counts, self._shares[terms])
        weights = weights / np.sqrt(np.bincount(rows, weights**2))[rows]
        order = terms.argsort(kind="stable")
        self._rows, self._weights, self._starts = (
            rows[order],
            weights[order],
            np.r_[0, uses.cumsum()],
        )

    def nearest(self, bag: Iterable[str], count: int) -> list[tuple[int, float]]:
        """Places with their cosines, the nearest first."""
        counts = Counter(bag)
        terms = np.array([self._ids.get(term, -1) for term in counts])
        shares = np.where(terms >= 0, self._shares[terms], 1 / self._size)
        weights, cosines = self._weigh(np.array([*counts.values()]), shares), np.zeros(self._size)
        for term, weight in zip(terms, weights / np.linalg.norm(weights), strict=True):
            if term >= 0:
                span = slice(*self._starts[term : term + 2])
                cosines[self._rows[span]] += weight * self._weights[span]
        best = np.argsort(-cosines, kind="stable")[:count]
        return [*zip(best.tolist(), cosines[best].tolist(), strict=True)]


def _cut(items: list[T], lengths: Array) -> list[list[T]]:
    ends = lengths.cumsum().tolist()
    return [items[start:end] for start, end in zip([0, *ends], ends, strict=False)]
