"""CCRep's input: the code before and after a change, as aligned tokens."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from tokenizers import Tokenizer

from ccrep_core.change.align import align_lines, changed_flags
from ccrep_core.change.model import Change, FileChange, Hunk
from ccrep_core.models.layout import Side
from ccrep_core.models.trees import Array


class SideMaker:
    """A side has at most `tokens`, from at most `lines` line pairs of `line_tokens` each."""

    def __init__(
        self, tokenizer: Tokenizer, tokens: int, *, lines: int | None = None, line_tokens: int = 48
    ) -> None:
        self._tokenizer, self._tokens = tokenizer, tokens
        self._lines, self._line_tokens = lines or tokens, line_tokens
        # The markers that this encoder expects around a text, such as CLS and SEP.
        probe = tokenizer.encode("a")
        start, end = probe.special_tokens_mask.index(0), probe.special_tokens_mask[::-1].index(0)
        self.opening, self.closing = probe.ids[:start], probe.ids[len(probe.ids) - end :]

    def sides(self, change: Change) -> tuple[Side, Side]:
        """Every hunk gets a fair part of the window: the longest gives up lines first."""
        hunks = [hunk for file in change.files[:20] for hunk in file.hunks] or [
            _path_as_hunk(file) for file in change.files[:20]
        ]
        pairs = [[pair for pair in align_lines([hunk]) if pair[0] or pair[1]] for hunk in hunks]
        encoded = [
            [(self.line(old), self.line(new), number > 0) for old, new, number in hunk]
            for hunk in pairs
        ]
        kept = _fit(encoded, self._tokens - len(self.opening) - len(self.closing), self._lines)
        numbers = [number if changed else 0 for number, (*_, changed) in enumerate(kept, 1)]
        before, after = [pair[0] for pair in kept], [pair[1] for pair in kept]
        old, new = changed_flags(list(chain(*before)), list(chain(*after)))
        return self._side(before, old, numbers), self._side(after, new, numbers)

    def text(self, text: str, tokens: int) -> Array:
        ids = self._tokenizer.encode(text[: 8 * tokens], add_special_tokens=False).ids
        return self.framed(ids[:tokens])

    def framed(self, ids: Iterable[int]) -> Array:
        return np.array([*self.opening, *ids, *self.closing], np.int64)

    def line(self, text: str | None) -> list[int]:
        if not text:
            return []
        return self._tokenizer.encode(f" {text}", add_special_tokens=False).ids[: self._line_tokens]

    def _side(self, lines: list[list[int]], flags: list[bool], numbers: list[int]) -> Side:
        margins = len(self.opening), len(self.closing)
        ids = self.framed(chain(*lines))
        padded_flags = np.pad(np.array(flags, bool), margins)
        padded_flags[0] = True  # As in the paper's code. It also gives an empty side a query.
        pairs = np.repeat(np.array(numbers, np.int64), [len(line) for line in lines])
        return Side(ids, padded_flags, np.pad(pairs, margins))


_Pair = tuple[list[int], list[int], bool]


def _fit(hunks: Sequence[list[_Pair]], room: int, most_pairs: int) -> list[_Pair]:
    """Takes edits before context, a line from each hunk in turn, while both sides have room."""
    turns = []
    for place, hunk in enumerate(hunks):
        taken = [0, 0]
        for line, (*_, changed) in enumerate(hunk):
            turns.append((not changed, taken[changed], place, line))
            taken[changed] += 1
    kept, used_before, used_after = [], 0, 0
    for *_, place, line in sorted(turns):
        before, after, _ = hunks[place][line]
        if max(used_before + len(before), used_after + len(after)) <= room:
            used_before, used_after = used_before + len(before), used_after + len(after)
            kept.append((place, line))
            if len(kept) == most_pairs:
                break
    return [hunks[place][line] for place, line in sorted(kept)]


def _path_as_hunk(file: FileChange) -> Hunk:
    old, new = (path.replace("\n", " ") for path in (file.old_path or file.path, file.path))
    removed = "" if file.status == "added" else f"\n-{old}"
    added = "" if file.status == "deleted" else f"\n+{new}"
    return Hunk(0, 0, "", removed + added)
