"""Scores past commits as they would have been scored in their day."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from ccrep_core.history.cache import CommitCache
from ccrep_core.history.entry import Entry
from ccrep_core.history.index import Progress, every_commit
from ccrep_core.history.szz import (
    DEFECT_DAYS,
    Edits,
    blame_fixes,
    edits_of,
    fix_held,
    fixed_within,
)
from ccrep_core.history.timeline import Timeline
from ccrep_core.tasks.review.dossier import Dossier, dossier_of
from ccrep_core.tasks.review.request import Logits


class Scored(Struct, frozen=True, array_like=True):
    """`logits` is None for a commit with nothing to score."""

    logits: Logits | None
    edits: Edits


class Outcome(NamedTuple):
    """A person's commit, and how it turned out. A label is None if unknown, or if not a fix."""

    entry: Entry
    logits: Logits
    defective: bool | None
    held: bool | None


def replay(
    timeline: Timeline,
    cache: CommitCache[Scored],
    score: Callable[[Sequence[Dossier]], Sequence[Logits]],
    batch: int,
    progress: Progress | None = None,
) -> list[Outcome]:
    """Newest first. Each batch is saved as it is done, so a stopped replay goes on where it was."""
    scored = cache.get(timeline.shas)
    missing = [sha for sha in timeline.shas if sha not in scored]
    commits = every_commit(timeline.repository, missing, context=3)
    while part := list(islice(commits, batch)):
        dossiers = {
            commit.sha: dossier_of(
                change,
                commit.message,
                commit.author,
                timeline.past_at(timeline.base_of(commit.sha)),
            )
            for commit, change in part
            if change.files
        }
        logits = dict(
            zip(dossiers, score(list(dossiers.values())) if dossiers else [], strict=True)
        )
        fresh = {c.sha: Scored(logits.get(c.sha), edits_of(c, change)) for c, change in part}
        cache.put(fresh)
        scored |= fresh
        if progress:
            progress("Scoring", len(scored), len(timeline.shas))
    blames = blame_fixes(timeline, {sha: record.edits for sha, record in scored.items()})
    outcomes = []
    for sha in timeline.shas:
        entry, age, found = timeline.entries[sha], timeline.age_in_days(sha), scored[sha].logits
        if found and not entry.by_bot:
            held = fix_held(blames[sha], age) if entry.is_fix else None
            outcomes.append(
                Outcome(entry, found, fixed_within(DEFECT_DAYS, blames[sha], age), held)
            )
    return outcomes
