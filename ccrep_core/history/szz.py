"""SZZ labels: which commits wrote the lines that later fixes changed.

A line is followed by its content, in one pass from old to new, where `git blame` would walk the
history again for every file of every fix. Whitespace, comments and imports are not content, and a
line that moves keeps its author.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec import Struct

from ccrep_core.change.gitdiff import Commit
from ccrep_core.change.model import Change
from ccrep_core.change.shape import source_edits
from ccrep_core.history.entry import key
from ccrep_core.history.process import DAY
from ccrep_core.history.timeline import Timeline

DEFECT_DAYS = 365
FIX_HOLDS_DAYS = 90

_REVERTED = re.compile(r"This reverts commit ([0-9a-f]{40,64})")
_LARGEST_FIX = 300  # Removed lines. A larger "fix" is a rewrite, and blames the innocent.
_MOST_LINES = 20_000


class Edits(Struct, frozen=True, array_like=True):
    """A commit's code lines as hashes: added and removed ones by the hash of their path."""

    added: dict[int, bytes]
    removed: dict[int, bytes]
    renames: dict[int, int]
    reverts: list[str]


@dataclass(frozen=True)
class Blame:
    """`fix` changed `line` that many days after it was written. A revert names no line."""

    fix: str
    days: float
    line: int | None


def edits_of(commit: Commit, change: Change) -> Edits:
    added: defaultdict[int, array[int]] = defaultdict(lambda: array("I"))
    removed: defaultdict[int, array[int]] = defaultdict(lambda: array("I"))
    for file, _, new, old in source_edits(change):
        added[key(file.path)].extend(map(key, new[:_MOST_LINES]))
        removed[key(file.path)].extend(map(key, old[:_MOST_LINES]))
    return Edits(
        {path: lines.tobytes() for path, lines in added.items()},
        {path: lines.tobytes() for path, lines in removed.items()},
        {key(file.old_path): key(file.path) for file in change.files if file.old_path},
        _REVERTED.findall(commit.message),
    )


def blame_fixes(timeline: Timeline, edits: Mapping[str, Edits]) -> dict[str, list[Blame]]:
    """For each of the timeline's commits, the fixes of its lines."""
    ignored = _ignored_revisions(timeline)
    writers: defaultdict[int, defaultdict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    blames: dict[str, list[Blame]] = {sha: [] for sha in timeline.shas}

    def blame(writer: str, fix: str, line: int | None) -> None:
        days = (timeline.entries[fix].time - timeline.entries[writer].time) / DAY
        blames[writer].append(Blame(fix, days, line))

    for sha in reversed(timeline.shas):
        edit = edits[sha]
        for old_path, new_path in edit.renames.items():
            writers[new_path] = writers.pop(old_path, defaultdict(list))
        added, removed = _lines(edit.added), _lines(edit.removed)
        moved = {line for _, line in added} & {line for _, line in removed}
        is_fix = timeline.entries[sha].is_fix and sha not in ignored
        is_fix = is_fix and sum(line not in moved for _, line in removed) <= _LARGEST_FIX
        carried: defaultdict[int, list[str]] = defaultdict(list)
        for path, line in removed:
            known = [writer for writer in writers[path][line] if timeline.reaches(sha, writer)]
            if known:
                writers[path][line].remove(known[-1])
                if line in moved:
                    carried[line].append(known[-1])
                elif is_fix and len(set(known)) == 1:  # Twins by several commits tell nothing.
                    blame(known[-1], sha, line)
        for path, line in added:
            if carried.get(line):
                writers[path][line].append(carried[line].pop())
            elif line not in moved and sha not in ignored:
                writers[path][line].append(sha)
        for reverted in edit.reverts:
            if reverted in blames and timeline.reaches(sha, reverted):
                blame(reverted, sha, None)
    return blames


def fixed_within(days: int, blames: list[Blame], age_in_days: float) -> bool | None:
    """None while a commit is too young to tell. Early bad news alone would skew the rate."""
    return any(blame.days <= days for blame in blames) if age_in_days >= days else None


def fix_held(blames: list[Blame], age_in_days: float) -> bool | None:
    refixed = fixed_within(FIX_HOLDS_DAYS, blames, age_in_days)
    return None if refixed is None else not refixed


def _lines(by_path: Mapping[int, bytes]) -> list[tuple[int, int]]:
    return [(path, line) for path, packed in by_path.items() for line in array("I", packed)]


def _ignored_revisions(timeline: Timeline) -> set[str]:
    data = timeline.repository.read_file(timeline.head, ".git-blame-ignore-revs", 1 << 20)
    listed = data.decode("utf-8-sig", "replace").lower()
    return set(re.findall(r"^[ \t]*([0-9a-f]{40,64})", listed, re.MULTILINE))
