"""Which tokens can continue a text that has to start in a given way, even mid-word."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from ccrep_core.models.trees import Array


class Spelling:
    """Works on byte-level spellings, in which a token is a plain substring of its text."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._ids: dict[str, int] = tokenizer.get_vocab()
        self._sorted = sorted(self._ids)
        self._sorted_ids = np.array([self._ids[token] for token in self._sorted])
        (self.newline,) = self.encode("\n")
        # A subject holds no line break, control character or special token.
        breaks = {letter for code in range(32) for letter in self.spell(chr(code))}
        self.writable = np.zeros(len(self._ids), bool)
        self.writable[self._sorted_ids] = [breaks.isdisjoint(token) for token in self._sorted]
        self.writable[list(tokenizer.get_added_tokens_decoder())] = False

    def encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def decode(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode(ids, skip_special_tokens=False)

    def spell(self, text: str) -> str:
        return "".join(self._tokenizer.encode(text, add_special_tokens=False).tokens)

    def remaining(self, starts: tuple[str, ...], token: int) -> tuple[str, ...]:
        """What is still to be spelled after `token`. Nothing, once any start is complete."""
        piece = self._tokenizer.id_to_token(token) or ""
        if any(piece.startswith(start) for start in starts):
            return ()
        return tuple(start[len(piece) :] for start in starts if start.startswith(piece))

    def allowed(self, starts: tuple[str, ...]) -> Array:
        """The tokens that are the beginning of a start, or that begin with one."""
        found = []
        for start in starts:
            first, last = (bisect_left(self._sorted, start + end) for end in ("", "\uffff"))
            longer = self._sorted_ids[first:last]
            found += longer[self.writable[longer]].tolist()
            beginnings = (start[:end] for end in range(1, len(start) + 1))
            found += [self._ids[piece] for piece in beginnings if piece in self._ids]
        return np.unique(found)
