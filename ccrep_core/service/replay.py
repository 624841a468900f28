"""Scores past commits as they would have been scored in their day."""

from collections.abc import Callable, Sequence
from itertools import islice

from msgspec import Struct

from ccrep_core.history.cache import CommitCache
from ccrep_core.history.index import Progress, every_commit
from ccrep_core.history.szz import Edits, edits_of
from ccrep_core.history.timeline import Timeline
from ccrep_core.tasks.review.dossier import Dossier, dossier_of


class Scored(Struct, frozen=True, array_like=True):
    """`risk` is a logit, or None for a commit with nothing to score."""

    risk: float | None
    edits: Edits


def replay(
    timeline: Timeline,
    cache: CommitCache[Scored],
    score: Callable[[Sequence[Dossier]], Sequence[float]],
    batch: int,
    progress: Progress | None = None,
) -> dict[str, Scored]:
    """Each batch is saved as it is done, so a stopped replay goes on where it was."""
    scored = cache.get(timeline.shas)
    missing = [sha for sha in timeline.shas if sha not in scored]
    commits = every_commit(timeline.repository, missing, context=3)
    while part := list(islice(commits, batch)):
        dossiers = {
            commit.sha: dossier_of(
                change, commit.message, commit.author, timeline.past_at(timeline.base_of(commit.sha))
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
    return scored
