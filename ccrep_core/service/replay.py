"""Scores past commits as they would have been scored in their day."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from ccrep_core.history.cache import CommitCache
from ccrep_core.history.entry import Entry
from ccrep_core.history.index import Progress, every_commit
from ccrep_core.history.szz import DEFECT_DAYS, Edits, blame_fixes, edits_of, fixed_within
from ccrep_core.history.timeline import Timeline
from ccrep_core.tasks.review.dossier import Dossier, dossier_of


class Scored(Struct, frozen=True, array_like=True):
    """`risk` is a logit, or None for a commit with nothing to score."""

    risk: float | None
    edits: Edits


class Outcome(NamedTuple):
    """A person's commit, its risk logit, and whether it needed a fix, if that is known yet."""

    entry: Entry
    risk: float
    defective: bool | None


def replay(
    timeline: Timeline,
    cache: CommitCache[Scored],
    score: Callable[[Sequence[Dossier]], Sequence[float]],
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
        risks = dict(zip(dossiers, score(list(dossiers.values())) if dossiers else [], strict=True))
        fresh = {c.sha: Scored(risks.get(c.sha), edits_of(c, change)) for c, change in part}
        cache.put(fresh)
        scored |= fresh
        if progress:
            progress("Scoring", len(scored), len(timeline.shas))
    blames = blame_fixes(timeline, {sha: record.edits for sha, record in scored.items()})
    return [
        Outcome(entry, risk, fixed_within(DEFECT_DAYS, blames[sha], timeline.age_in_days(sha)))
        for sha in timeline.shas
        if (risk := scored[sha].risk) is not None and not (entry := timeline.entries[sha]).by_bot
    ]
