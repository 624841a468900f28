"""Rewrites the nearest commits' messages for this change, and takes the one they most agree with."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from ccrep_core.tasks.designs.archive import Archive, CosineIndex, Lines, lines_of
from ccrep_core.tasks.designs.config import RetrievalDesign
from ccrep_core.tasks.designs.example import Example
from ccrep_core.tasks.messages.overlap import b_norm_words, bleu, grams_of

_LONGEST_PHRASE = 8
_WORDS_COMPARED = 300


class Retrieval:
    def __init__(self, design: RetrievalDesign, archive: Archive) -> None:
        self._design, self._archive = design, archive
        self._index = CosineIndex(
            map(_terms, archive.diffs),
            lambda counts, shares: np.log1p(counts) * (0.1 - np.log(shares)),
        )

    def save(self, folder: Path) -> None:
        self._archive.save(folder)

    def predict(self, examples: Sequence[Example]) -> list[list[str]]:
        return [self._messages(lines_of(example)) for example in examples]

    def _messages(self, lines: Lines) -> list[str]:
        votes: Counter[str] = Counter()
        for place, cosine in self._index.nearest(_terms(lines), self._design.neighbours):
            message = rewritten(self._archive.messages[place], self._archive.diffs[place], lines)
            votes[message] += math.exp(self._design.sharpness * cosine)  # type: ignore[assignment]
        grams = {message: grams_of(b_norm_words(message)) for message in votes}
        return sorted(
            votes, key=lambda one: -sum(n * bleu(grams[one], grams[m]) for m, n in votes.items())
        )


def rewritten(message: str, old: Lines, new: Lines) -> str:
    raise NotImplementedError


def _terms(lines: Lines) -> list[str]:
    terms = []
    for sign, words in lines:
        terms += [sign + term for term in [*words, *map(" ".join, pairwise(words))]]
    return terms
