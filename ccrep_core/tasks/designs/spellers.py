"""How each of CCRep's decoders spells a message, and what it can copy from the diff."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from ccrep_core.change.spacing import pieces, unspaced
from ccrep_core.tasks.designs.config import CopyDesign, LstmDesign
from ccrep_core.tasks.designs.names import Names, is_placeholder
from ccrep_core.tasks.designs.reading import Tokenizer, Tokens

_INFLECTED = re.compile(r"\b(?:(add)(?:ed|ing|s)|(fix)(?:ed|ing)|(remov)(?:ed|ing))\b")


class WordSpeller:
    """The LSTM writes whole words, and copies nothing."""

    def __init__(self, design: LstmDesign) -> None:
        self._length = design.message_length

    def names(self, tokens: Tokens) -> Names:
        return Names([])

    def source(self, tokens: Tokens, names: Names) -> list[str]:
        return []

    def symbols(self, message: str, names: Names) -> list[str]:
        return pieces(message.lower())[: self._length]

    def message(self, symbols: Sequence[str], names: Names) -> str:
        return unspaced(" ".join(symbols))


class TokenSpeller:
    """The copy decoder writes the encoder's tokens, and placeholders for names."""

    def __init__(self, design: CopyDesign, tokenizer: Tokenizer) -> None:
        self._design, self._tokenizer = design, tokenizer
        self._bpe: Any = tokenizer.bpe

    def names(self, tokens: Tokens) -> Names:
        return Names(tokens.words if self._design.placeholders else [])

    def source(self, tokens: Tokens, names: Names) -> list[str]:
        symbols = [""] * len(tokens.diff)
        for word, start in zip(tokens.words, tokens.starts, strict=True):
            parts = self._parts(word)
            symbols[start : start + len(parts)] = parts
            if word in names:
                symbols[start] = names.abstract(word)
        return symbols

    def symbols(self, message: str, names: Names) -> list[str]:
        design, message = self._design, message.lower()
        if design.stem_verbs:
            message = _INFLECTED.sub(lambda verb: verb[1] or verb[2] or "remove", message)
        words = map(names.abstract, pieces(message))
        symbols = [
            s for word in words for s in ([word] if is_placeholder(word) else self._parts(word))
        ]
        return symbols[: design.message_length]

    def message(self, symbols: Sequence[str], names: Names) -> str:
        words = []
        for are_names, run in groupby(symbols, is_placeholder):
            parts = list(run)
            words += (
                parts
                if are_names
                else pieces(self._bpe.decode([*map(self._bpe.token_to_id, parts)]))
            )
        return unspaced(" ".join(names.restore(words)))

    def _parts(self, word: str) -> list[str]:
        return [*map(self._bpe.id_to_token, self._tokenizer.word_ids(word))]


def speller_for(
    design: LstmDesign | CopyDesign, tokenizer: Tokenizer
) -> WordSpeller | TokenSpeller:
    return (
        TokenSpeller(design, tokenizer) if isinstance(design, CopyDesign) else WordSpeller(design)
    )
