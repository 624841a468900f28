"""Cuts a change of any size down to what a model can read, without favouring its first file."""

from collections.abc import Sequence

from msgspec.structs import replace

from ccrep_core.change.model import Change, FileChange, Hunk
from ccrep_core.change.roles import Role
from ccrep_core.change.secrets import redact

MAX_FILES = 200
MAX_LINE = 240

_SMALLEST_SHARE = 160
_WEIGHTS = {Role.SOURCE: 4.0, Role.CHANGELOG: 2.0, Role.GENERATED: 0.1}


def excerpt(change: Change, characters: int, *, context: int = 3) -> Change:
    """About `characters` of hunks, important files first, with secrets blanked out.

    Each file keeps its true line counts. `context` is the most unchanged lines beside an edit.
    """
    files = change.by_importance()[:MAX_FILES]
    shares = _share(
        characters,
        [sum(len(hunk.body) for hunk in file.hunks) for file in files],
        [_WEIGHTS.get(file.role, 1.0) for file in files],
    )
    return Change(tuple(map(_cut_file, files, shares, [context] * len(files))))


def _share(budget: int, needs: Sequence[int], weights: Sequence[float]) -> list[int]:
    """Splits the budget by weight; what one does not need goes to the rest.

    Where there is too little for all, the earliest get a useful share and the rest none.
    """
    served = [place for place, need in enumerate(needs) if need]
    served = served[: max(1, budget // _SMALLEST_SHARE)]
    shares = [0] * len(needs)
    weight_left = sum(weights[place] for place in served)
    for place in sorted(served, key=lambda place: needs[place] / weights[place]):
        shares[place] = min(needs[place], round(budget * weights[place] / weight_left))
        budget -= shares[place]
        weight_left -= weights[place]
    return shares


def _cut_file(file: FileChange, budget: int, context: int) -> FileChange:
    largest = sorted(file.hunks, key=lambda hunk: -hunk.count("+") - hunk.count("-"))
    shares = _share(budget, [len(hunk.body) for hunk in largest], [1.0] * len(largest))
    kept = [
        _cut_hunk(hunk, share, context)
        for hunk, share in zip(largest, shares, strict=True)
        if share > 0
    ]
    return replace(file, hunks=tuple(sorted(kept, key=lambda hunk: hunk.new_start)))


def _cut_hunk(hunk: Hunk, budget: int, context: int) -> Hunk:
    """Takes added and removed lines in turn, so that both sides show, then the nearest context."""
    lines = hunk.lines
    added, removed = (
        [place for place, line in enumerate(lines) if line[0] == sign][:budget] for sign in "+-"
    )
    turns = sorted([*enumerate(added), *enumerate(removed)])
    edits = [place for _, place in turns]
    around = [
        near
        for distance in range(1, context + 1)
        for place in edits
        for near in (place - distance, place + distance)
        if 0 <= near < len(lines) and lines[near][0] == " "
    ]
    kept: dict[int, str] = {}
    for place in dict.fromkeys(edits + around):
        if budget <= 0:
            break
        kept[place] = lines[place][0] + _clean(lines[place][1:])
        budget -= len(kept[place]) + 1
    body = "".join("\n" + kept[place] for place in sorted(kept))
    return replace(hunk, heading=_clean(hunk.heading), body=body)


def _clean(text: str) -> str:
    # Redacted before the final cut, which could leave too little of a secret to recognise.
    return redact(text[: 4 * MAX_LINE].strip())[:MAX_LINE]
