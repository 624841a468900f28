"""Rewrites the nearest commits' messages for a change, and lets trees choose among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ccrep_core.change.spacing import pieces, unspaced
from ccrep_core.models.saved import read_arrays, write_arrays
from ccrep_core.models.trees import Array, Trees
from ccrep_core.tasks.designs.archive import Archive, CosineIndex, Lines, lines_of
from ccrep_core.tasks.designs.config import RetrievalDesign
from ccrep_core.tasks.designs.example import Example
from ccrep_core.tasks.designs.rewriting import rewritten
from ccrep_core.tasks.messages.overlap import b_norm_words, bleu, grams_of

_SHARPNESS = (3, 10, 30)  # Agreement is measured with the nearer neighbours counting ever more.


class Candidates(NamedTuple):
    messages: list[str]
    features: Array


class Neighbourhood:
    def __init__(self, design: RetrievalDesign, archive: Archive) -> None:
        self._design, self.archive = design, archive
        self._index = CosineIndex(
            map(_terms, archive.diffs),
            lambda counts, shares: np.log1p(counts) * np.sqrt(0.1 - np.log(shares)),
        )

    def candidates(self, lines: Lines, without: int | None = None) -> Candidates:
        """`without` is the change's own place, if it is in the archive."""
        nearest = self._index.nearest(_terms(lines), self._design.neighbours + 1)
        nearest = [pair for pair in nearest if pair[0] != without][: self._design.neighbours]
        own = _words_by_sign(lines)
        messages, rows, is_rewritten = [], [], []
        for rank, (place, cosine) in enumerate(nearest):
            diff, message = (
                self.archive.diffs[place],
                " ".join(pieces(self.archive.messages[place])),
            )
            theirs, fitted = _words_by_sign(diff), rewritten(message, diff, lines)
            likeness = [len(a & b) / (len(a | b) or 1) for a, b in zip(own, theirs, strict=True)]
            stale = set[str]().union(*theirs).difference(*own)
            for text in dict.fromkeys([fitted, message]):
                words = [word for word in pieces(text.lower()) if word[0].isalnum()] or [""]
                shares = [
                    sum(word in part for word in words) / len(words) for part in (*own, stale)
                ]
                messages.append(text)
                is_rewritten.append(text == fitted)
                rows.append([cosine, rank, *likeness, *shares, len(words), text != message])
        table, grams = np.array(rows, float), [grams_of(b_norm_words(text)) for text in messages]
        voters = np.flatnonzero(is_rewritten)
        overlaps = np.array([[bleu(one, grams[voter]) for voter in voters] for one in grams])
        votes = np.exp(np.outer(table[voters, 0], _SHARPNESS))
        agreement = overlaps @ (votes / votes.sum(axis=0))
        features = np.column_stack([table, agreement, is_rewritten])
        return Candidates(messages, np.hstack([features, features - features.max(axis=0)]))


@dataclass(frozen=True)
class Retrieval:
    """The trees predict a candidate's BLEU."""

    neighbourhood: Neighbourhood
    trees: Trees

    @classmethod
    def load(cls, design: RetrievalDesign, folder: Path) -> "Retrieval":
        trees = Trees.from_arrays(read_arrays(folder, "ranker"), "bleu")
        return cls(Neighbourhood(design, Archive.load(folder)), trees)

    def save(self, folder: Path) -> None:
        self.neighbourhood.archive.save(folder)
        write_arrays(folder, "ranker", self.trees.to_arrays("bleu"))

    def predict(self, examples: Sequence[Example]) -> list[list[str]]:
        answers = []
        for example in examples:
            messages, features = self.neighbourhood.candidates(lines_of(example))
            order = np.argsort(-self.trees(features), kind="stable")
            answers.append([*dict.fromkeys(unspaced(messages[place]) for place in order)])
        return answers


def _terms(lines: Lines) -> list[str]:
    """Words, the edits' words and pairs of words, and the first file's folders and name."""
    edits = [(sign, words) for sign, words in lines if sign != " "]
    path = lines[0][1]
    return [
        *(word.lower() for _, words in lines for word in words),
        *(s + term for s, words in edits for term in [*words, *map(" ".join, pairwise(words))]),
        *(" " + " ".join(path[:end]) for end in range(1, len(path) + 1, 2)),
        "/" + " ".join(path[-3:]),
    ]


def _words_by_sign(lines: Lines) -> list[set[str]]:
    return [{w.lower() for own, words in lines if own == sign for w in words} for sign in "+- "]
