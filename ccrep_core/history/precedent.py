"""How the repository has described changes like this one."""

from collections.abc import Iterable

import numpy as np
from msgspec import Struct

from ccrep_core.change.model import Change
from ccrep_core.change.words import change_words, words
from ccrep_core.history.entry import author_key, places_of
from ccrep_core.history.past import Array, Bags, Past, keys
from ccrep_core.history.subjects import plain_subject

# The columns of `Precedent.evidence`. A vote is the weighted share of subjects that use the word.
EVIDENCE = (
    *("share_of_changes", "share_of_subjects", "named_when_changed", "times_changed"),
    *("nearest_vote", "similar_vote", "files_vote", "author_vote", "author_last_vote"),
    "recent_vote",
)

_BUCKETS = 1 << 20
_MAX_WORDS = 400
_PLACES_WEIGHT = 0.2
_RECENCY_BONUS = 0.3
_AUTHOR_BONUS = 0.2


class Precedent(Struct, frozen=True):
    """Subjects come best first. `evidence` has a row for each of `words`."""

    commits: int = 0
    similar: tuple[tuple[str, float], ...] = ()
    same_files: tuple[str, ...] = ()
    same_author: tuple[str, ...] = ()
    recent: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    evidence: tuple[tuple[float, ...], ...] = ()


def find_precedent(change: Change, author: str, past: Past) -> Precedent:
    changed = sorted(change_words(change))
    age = np.arange(len(past))
    by_author = past.column("author") == author_key(author)
    by_places = _cosine(past.bags("places"), keys(sorted(places_of(change))))
    by_words = _cosine(past.bags("change_words"), keys(changed))
    similarity = (1 - _PLACES_WEIGHT) * by_words + _PLACES_WEIGHT * by_places
    closeness = similarity * (1 + _RECENCY_BONUS * np.exp(-age / 300) + _AUTHOR_BONUS * by_author)

    similar = _best(closeness, 30)
    same_files = _best(by_places**2 / np.sqrt(age + 20), 15)
    same_author = np.flatnonzero(by_author)[:15]
    recent = np.flatnonzero(past.column("by_bot") == 0)[:100]

    def subjects(commits: Iterable[int]) -> tuple[str, ...]:
        return tuple(plain_subject(past.entries[commit].subject) for commit in commits)

    nearest = subjects(similar[:12])
    on_files, by_same_author = subjects(same_files[:4]), subjects(same_author[:4])
    said = words(" ".join([*nearest, *on_files, *by_same_author]))
    candidates = sorted(said.union(changed[:: len(changed) // _MAX_WORDS + 1]))
    ballots = [
        (similar[:1], np.ones(1)),
        (similar, closeness[similar] ** 3),
        (same_files, by_places[same_files] ** 2),
        (same_author, 0.8 ** np.arange(15)),
        (same_author[:1], np.ones(1)),
        (recent, np.ones(100)),
    ]
    return Precedent(
        commits=len(past),
        similar=tuple(zip(nearest, similarity[similar].round(3).tolist(), strict=False)),
        same_files=on_files,
        same_author=by_same_author,
        recent=subjects(recent[:6]),
        words=tuple(candidates),
        evidence=tuple(map(tuple, _evidence(keys(candidates), past, ballots).round(4).tolist())),
    )


def _cosine(bags: Bags, query: Array) -> Array:
    """TF-IDF over sets. The weights come from this window alone, so no later commit moves them."""
    count = len(bags.sizes)
    buckets = np.bitwise_and(bags.values, _BUCKETS - 1, dtype=np.intp)
    frequency = np.bincount(buckets, minlength=_BUCKETS)
    squared_idf = np.log((count + 1) / (np.arange(count + 1) + 0.5)) ** 2
    lengths = bags.totals(squared_idf.take(frequency.take(buckets), mode="clip"))
    weights = squared_idf.take(frequency[query % _BUCKETS], mode="clip")
    commits, places = bags.find(query)
    return np.bincount(commits, weights[places], count) / np.sqrt(lengths * weights.sum() + 1e-9)


def _best(scores: Array, count: int) -> Array:
    order = np.argsort(-scores, kind="stable")[:count]
    return order[scores[order] > 0]


def _evidence(wanted: Array, past: Past, ballots: list[tuple[Array, Array]]) -> Array:
    size = len(wanted)
    changers, changed = past.bags("change_words").find(wanted)
    namers, named = past.bags("subject_words").find(wanted)
    both = np.isin(namers * size + named, changers * size + changed, kind="table")
    times_changed = np.bincount(changed, minlength=size)
    columns = [
        times_changed / (len(past) + 1),
        np.bincount(named, minlength=size) / (len(past) + 1),
        (np.bincount(named[both], minlength=size) + 0.1) / (times_changed + 2),
        times_changed,
    ]
    for commits, weights in ballots:
        share = np.zeros(len(past))
        share[commits] = weights[: len(commits)] / (weights[: len(commits)].sum() + 1e-12)
        columns.append(np.bincount(named, share[namers], size))
    return np.column_stack(columns)
