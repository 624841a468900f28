"""Line and token alignment, as CCRep defines them."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby, zip_longest
from typing import NamedTuple

from ccrep_core.change.model import Hunk


class LinePair(NamedTuple):
    """A side is None where the line was added or deleted. Context lines have `number` 0."""

    before: str | None
    after: str | None
    number: int


def align_lines(hunks: Iterable[Hunk]) -> list[LinePair]:
    """Pairs removed lines with added ones, and numbers every pair from 1 across the hunks."""
    pairs = (pair for hunk in hunks for pair in _pairs(hunk))
    return [
        LinePair(before, after, number if changed else 0)
        for number, (before, after, changed) in enumerate(pairs, 1)
    ]


def changed_flags(
    before: Sequence[Hashable], after: Sequence[Hashable]
) -> tuple[list[bool], list[bool]]:
    """For each token of each side, True unless it is matched on the other side."""
    old, new = [True] * len(before), [True] * len(after)
    for left, right, size in SequenceMatcher(None, before, after, False).get_matching_blocks():
        old[left : left + size] = new[right : right + size] = [False] * size
    return old, new


def realigned(hunk: Hunk) -> Hunk:
    """The hunk as if its lines had no indentation, which would tell the tool that wrote it."""
    before, after = (
        [text for line in hunk.lines if line[0] != sign and (text := line[1:].strip())]
        for sign in "+-"
    )
    lines = []
    for tag, a, b, c, d in SequenceMatcher(None, before, after, False).get_opcodes():
        lines += [f"\n{' ' if tag == 'equal' else '-'}{line}" for line in before[a:b]]
        lines += [f"\n+{line}" for line in after[c:d] if tag != "equal"]
    return Hunk(hunk.old_start, hunk.new_start, hunk.heading, "".join(lines))


def _pairs(hunk: Hunk) -> Iterator[tuple[str | None, str | None, bool]]:
    # The diff has already matched the equal lines; only its blocks of edits are left to pair.
    for is_context, group in groupby(hunk.lines, key=lambda line: line[0] == " "):
        block = list(group)
        if is_context:
            yield from ((line[1:], line[1:], False) for line in block)
        else:
            removed = [line[1:] for line in block if line[0] == "-"]
            added = [line[1:] for line in block if line[0] == "+"]
            yield from ((old, new, True) for old, new in _pair_block(removed, added))


def _pair_block(removed: list[str], added: list[str]) -> Iterable[tuple[str | None, str | None]]:
    """An uneven block pairs from the end whose lines are more alike."""
    uneven = removed and added and len(removed) != len(added)
    if uneven and _likeness(removed[0], added[0]) < _likeness(removed[-1], added[-1]):
        return reversed(list(zip_longest(reversed(removed), reversed(added))))
    return zip_longest(removed, added)


def _likeness(old: str, new: str) -> float:
    return SequenceMatcher(None, old, new).quick_ratio()
