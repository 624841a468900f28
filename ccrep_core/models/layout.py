"""Where each token of a batch of changes goes in query back.

Tokens are packed end to end as the rows of one matrix, so no layer computes on padding. Only
attention needs rectangles, and gets them through index tables in which -1 is an empty slot.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ccrep_core.models.trees import Array

Table = TypeVar("Table")

MAX_FLAGGED = 128
LINE_SLOTS = 64
LINE_TOKENS = 62
# Two rows are put in front of the tokens for a line pair's input to point at.
_CLS, _SEP, _MARKERS = 0, 1, 2


@dataclass(frozen=True)
class Side:
    """For each token: its id, whether it changed, and its line pair's number or 0.

    The first token always counts as changed, so that there is a query.
    """

    ids: Array
    flags: Array
    pairs: Array


class Layout(NamedTuple, Generic[Table]):
    """For B changes, F flagged tokens and R changed line pairs of Q tokens in all."""

    before: Table  # [B, T]: rows of the packed tokens
    after: Table  # [B, T]
    flagged: Table  # [F]: rows of the packed tokens
    flagged_groups: Table  # [B, *]: places in `flagged`
    flagged_slots: Table  # [F]: each one's slot in `flagged_groups`, flattened
    line_tokens: Table  # [Q]: rows of the packed tokens behind the two markers
    line_positions: Table  # [Q]
    line_groups: Table  # [R, *]: places in `line_tokens`, CLS first
    line_slots: Table  # [Q]
    change_lines: Table  # [B, *]: places among the R pairs


def lay_out(changes: Sequence[tuple[Side, Side]]) -> Layout[Array]:
    """The packed rows are each change's before tokens, then its after tokens."""
    sides: tuple[list[Array], list[Array]] = [], []
    flagged, lines, positions, line_counts = [], [], [], []
    start = 0
    for before, after in changes:
        old = start + np.arange(len(before.ids))
        new = start + len(old) + np.arange(len(after.ids))
        start += len(old) + len(new)
        sides[0].append(old)
        sides[1].append(new)
        flagged.append(np.r_[old[before.flags][:MAX_FLAGGED], new[after.flags][:MAX_FLAGGED]])
        numbers = np.setdiff1d(np.r_[before.pairs, after.pairs], [0])
        line_counts.append(len(numbers))
        for number in numbers:
            added = new[after.pairs == number][:LINE_TOKENS] + _MARKERS
            removed = old[before.pairs == number][:LINE_TOKENS] + _MARKERS
            lines.append(np.concatenate([[_CLS], added, [_SEP], removed]))
            # Positions are those of a fixed row: CLS, the after slots, SEP, the before slots.
            second_half = LINE_SLOTS + 1 + np.arange(len(removed) + 1)
            positions.append(np.concatenate([np.arange(len(added) + 1), second_half]))
    if not lines:  # No table may be empty; nothing will point at this pair.
        lines, positions = [np.array([_CLS])], [np.array([0])]
    flagged_groups, flagged_slots = _groups([len(rows) for rows in flagged])
    line_groups, line_slots = _groups([len(rows) for rows in lines])
    return Layout(
        _table(sides[0]),
        _table(sides[1]),
        np.concatenate(flagged),
        flagged_groups,
        flagged_slots,
        np.concatenate(lines),
        np.concatenate(positions),
        line_groups,
        line_slots,
        _groups(line_counts)[0],
    )


def _groups(sizes: Sequence[int]) -> tuple[Array, Array]:
    """Consecutive places as a table with a row for each group, and each place's slot in it."""
    used = np.arange(max(*sizes, 1)) < np.array(sizes)[:, None]
    return np.where(used, used.cumsum().reshape(used.shape) - 1, -1), np.flatnonzero(used)


def _table(rows: Sequence[Array]) -> Array:
    places, _ = _groups([len(row) for row in rows])
    return np.where(places >= 0, np.concatenate(rows)[places], -1)
