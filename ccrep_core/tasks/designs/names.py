"""Identifier abstraction: a change's names become numbered placeholders, and back."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

_SHORTEST = 3
_NAME = re.compile(r"[A-Za-z_]\w*")
_COMPOUND = re.compile(r"[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|[^\W_]_|_[^\W_]")
_PLACEHOLDER = re.compile(r"<[acfn]\d+>")
_BEFORE_A_CLASS = {"class", "enum", "extends", "implements", "interface", "new", "struct"}
_NOT_CALLS = {"and", "assert", "catch", "for", "not", "return", "super", "switch", "this", "while"}


class Names:
    """Told by spelling and neighbours, so that no language needs a parser.

    `<c0>` is a class, `<f0>` a function, `<a0>` a constant and `<n0>` any other name.
    """

    def __init__(self, words: Sequence[str]) -> None:
        self.spellings: dict[str, str] = {}  # By placeholder.
        self._placeholders: dict[str, str] = {}  # By name, in lower case as messages are.
        counts: Counter[str] = Counter()
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
            if word.lower() not in self._placeholders and (kind := _kind(before, word, after)):
                placeholder = self._placeholders[word.lower()] = f"<{kind}{counts[kind]}>"
                self.spellings[placeholder] = word
                counts[kind] += 1

    def __contains__(self, word: str) -> bool:
        return word.lower() in self._placeholders

    def abstract(self, word: str) -> str:
        return self._placeholders.get(word.lower(), word.lower())

    def restore(self, symbols: Iterable[str]) -> list[str]:
        """A placeholder that this change does not have is left out."""
        restored = (self.spellings.get(symbol, symbol) for symbol in symbols)
        return [word for word in restored if not is_placeholder(word)]


def is_placeholder(symbol: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(symbol))


def name_words(name: str) -> list[str]:
    """`parseHTTP_reply2` gives parse, http, reply and 2."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+", name)]


def _kind(before: str, word: str, after: str) -> str | None:
    if len(word) < _SHORTEST or not _NAME.fullmatch(word):
        return None
    is_compound = _COMPOUND.search(word)
    if word.isupper():
        return "a" if is_compound else None
    if word[0].isupper() and (is_compound or before in _BEFORE_A_CLASS):
        return "c"
    if after == "(" and word not in _NOT_CALLS:
        return "f"
    return "n" if is_compound else None
