"""How likely each word of a change, or of its precedents, is to be in the subject.

The language model has room for a few hundred tokens. These odds choose the lines that it sees,
give it a hint, and help to rank what it writes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ccrep_core.change import syntax
from ccrep_core.change.model import FileChange
from ccrep_core.change.roles import Role
from ccrep_core.change.words import tokens, words
from ccrep_core.history.entry import key
from ccrep_core.history.precedent import EVIDENCE
from ccrep_core.models.saved import read_arrays, write_arrays
from ccrep_core.models.trees import Array, Trees, sigmoid
from ccrep_core.tasks.messages.brief import Brief

PRIOR_BUCKETS = 1 << 16

_PLACES = (
    *("+", "-", " ", "heading", "whole token", "file name", "main file name", "folder"),
    *("new file name", "+source", "-source", "+test", "+doc", "+config", "+changelog"),
    *("+comment", "-comment", "+import", "+defined", "-defined", "+test title", "first edit"),
)


@dataclass(frozen=True)
class Salience:
    """`priors` is `[PRIOR_BUCKETS, 2]`: how often subjects use a word, and if it is edited."""

    trees: Trees
    priors: Array

    @classmethod
    def load(cls, folder: Path) -> "Salience":
        arrays = read_arrays(folder, "salience")
        return cls(Trees.from_arrays(arrays, "trees"), arrays["priors"])

    def save(self, folder: Path) -> None:
        write_arrays(folder, "salience", {"priors": self.priors, **self.trees.to_arrays("trees")})

    def __call__(self, brief: Brief) -> dict[str, float]:
        rows = with_priors(word_features(brief), word_buckets(brief), self.priors)
        return dict(zip(brief.precedent.words, sigmoid(self.trees(rows)).tolist(), strict=True))


def word_buckets(brief: Brief) -> Array:
    return np.array([key(word) % PRIOR_BUCKETS for word in brief.precedent.words], np.intp)


def with_priors(features: Array, buckets: Array, priors: Array) -> Array:
    return np.hstack([features, priors[buckets]])


def word_features(brief: Brief) -> Array:
    """A row for each of the precedent's words. The first column counts it in the change."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for rank, file in enumerate(brief.change.files):
        for places, text in _passages(file, is_main=rank == 0):
            found = words(text)
            for place in places:
                counts[place].update(found)
            counts["whole token"].update(tokens(text))
    precedent = brief.precedent
    in_places = np.array(
        [[counts[place].get(word, 0) for word in precedent.words] for place in _PLACES]
    )
    added, removed = in_places[0], in_places[1]
    anywhere = in_places[:4].sum(axis=0) + in_places[5] + in_places[7]
    files = brief.change.files
    overall: list[float | np.integer] = [
        np.count_nonzero(anywhere),
        np.count_nonzero((added > 0) & (removed == 0)),
        brief.files,
        brief.change.added,
        sum(file.removed or 0 for file in files),
        files[0].role,
        precedent.commits,
        precedent.similar[0][1] if precedent.similar else 0,
    ]
    return np.column_stack(
        [
            anywhere,
            in_places.T,
            added - removed,
            anywhere / max(anywhere.max(initial=0), 1),
            (in_places[5] + in_places[7]) / len(files),
            [len(word) for word in precedent.words],
            [word.isdigit() for word in precedent.words],
            np.reshape(precedent.evidence, (-1, len(EVIDENCE))),
            np.tile(np.array(overall), (len(precedent.words), 1)),
        ]
    ).astype(np.float32)


def _passages(file: FileChange, is_main: bool) -> Iterator[tuple[list[str], str]]:
    """Each piece of the file's text, with the places that it counts for."""
    is_new = file.status != "modified"
    yield ["file name", *["main file name"] * is_main, *["new file name"] * is_new], file.name
    yield ["folder"], file.path.removesuffix(file.name)
    first = is_main
    for hunk in file.hunks:
        yield ["heading"], hunk.heading
        for line in hunk.lines:
            sign, text = line[0], line[1:]
            places = [sign]
            if sign != " ":
                places += [sign + kind for kind in line_kinds(text, file.role)]
                places += ["first edit"] * first
                first = first and len(text) < 10
            yield places, text


def line_kinds(text: str, role: Role) -> list[str]:
    kinds = [role.name.lower()]
    if role in (Role.DOC, Role.CHANGELOG):
        return kinds
    if syntax.is_comment(text):
        kinds.append("comment")
    elif syntax.is_import(text):
        kinds.append("import")
    elif role == Role.TEST and syntax.is_test_title(text):
        kinds.append("test title")
    elif syntax.defined_name(text):
        kinds.append("defined")
    return kinds
