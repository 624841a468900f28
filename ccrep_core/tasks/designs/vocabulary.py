"""The symbols that a design knows, and the ids of those that it can only copy."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from ccrep_core.models.saved import read_json, write_json
from ccrep_core.models.search import END, PAD, UNKNOWN

_SPECIAL = ("<pad>", "<unknown>", "<start>", "<end>")


class Vocabulary(Struct, frozen=True, dict=True):
    """The first `writable` symbols may be written. The rest are only read."""

    symbols: list[str]
    writable: int

    @classmethod
    def of(
        cls, written: Iterable[Iterable[str]], read: Iterable[Iterable[str]], least_uses: int
    ) -> "Vocabulary":
        """A symbol is used once by each text that has it."""

        def common(texts: Iterable[Iterable[str]]) -> list[str]:
            uses = Counter(symbol for text in texts for symbol in set(text))
            return sorted(symbol for symbol, count in uses.items() if count >= least_uses)

        writable = dict.fromkeys([*_SPECIAL, *common(written)])
        return cls([*writable | dict.fromkeys(common(read))], len(writable))

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        return read_json(folder, "vocabulary", cls)

    def save(self, folder: Path) -> None:
        write_json(folder, "vocabulary", self)

    def __len__(self) -> int:
        return len(self.symbols)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {"": PAD} | {symbol: n for n, symbol in enumerate(self.symbols) if n > END}

    def ids(self, symbols: Iterable[str], source: Sequence[str] = ()) -> list[int]:
        """A symbol that is only in `source` gets an id past the end, by its first place there."""
        places = {symbol: len(self) + n for n, symbol in reversed(list(enumerate(source)))}
        return [self._ids.get(symbol, places.get(symbol, UNKNOWN)) for symbol in symbols]

    def spell(self, ids: Iterable[int], source: Sequence[str]) -> list[str]:
        return [self.symbols[n] if n < len(self) else source[n - len(self)] for n in ids]
