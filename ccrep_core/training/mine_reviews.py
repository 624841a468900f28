"""Labels commits, merged branches and hunks by the fixes that came after them."""

import random
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from ccrep_core.change.git import Repository
from ccrep_core.change.gitdiff import Commit, read_commits
from ccrep_core.change.model import Change
from ccrep_core.change.shape import measure, source_edits
from ccrep_core.change.sources import commit_range
from ccrep_core.errors import CcrepError
from ccrep_core.history.entry import key
from ccrep_core.history.past import Past
from ccrep_core.history.process import DAY
from ccrep_core.history.subjects import is_release
from ccrep_core.history.szz import (
    DEFECT_DAYS,
    FIX_HOLDS_DAYS,
    Blame,
    blame_fixes,
    edits_of,
    fix_held,
    fixed_within,
)
from ccrep_core.history.timeline import Timeline
from ccrep_core.tasks.review.dossier import Dossier, dossier_of, edits_existing_source

_WITHOUT_HISTORY = 0.04  # A patch file, or a new repository.
_WITHOUT_MESSAGE = 0.15  # A staged change.
_MERGES_A_COMMIT = 0.1


class ReviewRow(Struct, frozen=True):
    """A label is None where it is unknown or does not apply.

    `defective`: its lines were fixed within a year. `held`: it is a fix, and was not fixed again
    within 90 days. `defective_hunks` are places in the dossier's hunks.
    """

    repository: str
    sha: str
    time: int
    subject: str
    dossier: Dossier
    defective: bool | None = None
    held: bool | None = None
    defective_hunks: tuple[int, ...] = ()
    is_branch: bool = False


def commits_too_young(repository: Repository, head: str) -> int:
    newest = int(repository.text("rev-list", "-1", "--timestamp", head, "--").split()[0])
    since = max(newest - DEFECT_DAYS * DAY, 0)
    return int(repository.text("rev-list", "--count", "--no-merges", f"--max-age={since}", head))


def mine_reviews(name: str, timeline: Timeline, *, hide_some: bool) -> Iterator[ReviewRow]:
    """With `hide_some`, a few rows lack their history or message, as real requests can."""
    chance = random.Random(name)
    no_edits = edits_of(Commit("", (), "", 0, ""), Change(()))
    edits = dict.fromkeys(timeline.shas, no_edits)
    dossiers, hunk_lines = {}, {}
    for commit, change in read_commits(timeline.repository, timeline.shas, context=3):
        edits[commit.sha] = edits_of(commit, change)
        entry = timeline.entries[commit.sha]
        old_enough = timeline.age_in_days(commit.sha) >= (
            FIX_HOLDS_DAYS if entry.is_fix else DEFECT_DAYS
        )
        if change.files and old_enough and not entry.by_bot and not is_release(entry.subject):
            bare, mute = (
                hide_some and chance.random() < p for p in (_WITHOUT_HISTORY, _WITHOUT_MESSAGE)
            )
            past = Past([]) if bare else timeline.past_at(timeline.base_of(commit.sha))
            dossier = dossier_of(change, "" if mute else commit.message, commit.author, past)
            dossiers[commit.sha] = dossier, entry.is_fix and edits_existing_source(change)
            hunk_lines[commit.sha] = _lines_of_hunks(change, dossier)
    blames = blame_fixes(timeline, edits)
    twins = set()
    for sha, (dossier, is_fix) in reversed(dossiers.items()):
        entry, age = timeline.entries[sha], timeline.age_in_days(sha)
        if (entry.subject, entry.places) in twins:
            continue
        twins.add((entry.subject, entry.places))
        faulty = {blame.line for blame in blames[sha] if blame.days <= DEFECT_DAYS}
        yield ReviewRow(
            name,
            sha,
            entry.time,
            entry.subject,
            dossier,
            defective=fixed_within(DEFECT_DAYS, blames[sha], age),
            held=fix_held(blames[sha], age) if is_fix else None,
            defective_hunks=tuple(i for i, lines in enumerate(hunk_lines[sha]) if lines & faulty),
        )
    yield from _merged_branches(name, timeline, blames)


def _lines_of_hunks(change: Change, dossier: Dossier) -> list[set[int]]:
    added = (lines for _, _, lines, _ in source_edits(change))
    by_shape = dict(zip(measure(change)[1], added, strict=True))
    return [set(map(key, by_shape[hunk])) for hunk in dossier.hunks]


def _merged_branches(
    name: str, timeline: Timeline, blames: dict[str, list[Blame]]
) -> Iterator[ReviewRow]:
    """A branch is defective if it needed a fix that it did not itself contain."""
    wanted = round(_MERGES_A_COMMIT * len(timeline.shas))
    for merge, parents in timeline.parents.items():
        if len(parents) != 2 or not wanted:
            continue
        places = np.flatnonzero(timeline.reach(parents[1]) & ~timeline.reach(parents[0]))
        if not 0 < len(places) <= 50 or places[-1] >= len(timeline.shas):
            continue
        inside = [timeline.shas[place] for place in places]
        later = [blame for sha in inside for blame in blames[sha] if blame.fix not in inside]
        defective = fixed_within(DEFECT_DAYS, later, timeline.age_in_days(inside[0]))
        if defective is None or timeline.entries[inside[0]].by_bot:
            continue
        try:
            source = commit_range(timeline.repository, "..".join(parents))
        except CcrepError:  # It is empty, or this clone lacks one of its files.
            continue
        past = timeline.past_at(source.base)
        dossier = dossier_of(source.change, source.message, source.author, past, source.commits)
        time = timeline.entries[inside[0]].time
        yield ReviewRow(name, merge, time, "", dossier, defective, is_branch=True)
        wanted -= 1
