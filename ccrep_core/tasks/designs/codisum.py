"""CoDiSum's input and output: code with placeholders for its names, and the words of each name."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from torch import Tensor

from ccrep_core.change.excerpt import excerpt
from ccrep_core.change.spacing import pieces, unspaced
from ccrep_core.models.codisum import Code, Codisum
from ccrep_core.models.search import END, Source, beam_search
from ccrep_core.tasks.designs.config import CodisumDesign
from ccrep_core.tasks.designs.example import Example, signed_lines
from ccrep_core.tasks.designs.names import Names, name_words
from ccrep_core.tasks.designs.network import Network
from ccrep_core.tasks.designs.vocabulary import Vocabulary

_LINE_END = "<nl>"
_CHARACTERS_A_TOKEN = 8
_BRANCHES = (2, 2, 2)  # At the first three words. After those the search is greedy.
_BEAMS = 8


class Abstracted(NamedTuple):
    names: Names
    source: list[str]
    signs: list[int]
    meanings: dict[str, list[str]]  # By placeholder: the words of its name.
    message: list[str]


class Summarizer(Network[Abstracted]):
    def __init__(self, design: CodisumDesign, vocabulary: Vocabulary, _encode: None) -> None:
        super().__init__()
        self._design, self.vocabulary = design, vocabulary
        self.model = Codisum(
            len(vocabulary),
            vocabulary.writable,
            width=design.width,
            layers=design.layers,
            embedding=design.embedding,
            sign_embedding=design.sign_embedding,
            attention=design.attention,
            dropout=design.dropout,
            semantics=design.semantics,
            copying=design.copying,
        )

    @staticmethod
    def vocabulary_of(design: CodisumDesign, examples: Sequence[Example]) -> Vocabulary:
        items = [_abstracted(design, example) for example in examples]
        read = (
            [*i.source, *(word for name in i.meanings.values() for word in name)] for i in items
        )
        return Vocabulary.of((item.message for item in items), read, design.least_uses)

    def item(self, example: Example) -> Abstracted:
        return _abstracted(self._design, example)

    def length(self, item: Abstracted) -> int:
        return len(item.source)

    def forward(self, items: Sequence[Abstracted]) -> Tensor:
        targets = self.padded([*self.vocabulary.ids(i.message, i.source), END] for i in items)
        return -self.model(self._source(items), targets).sum() / len(items)

    def answer(self, items: Sequence[Abstracted]) -> list[list[str]]:
        branches = [*_BRANCHES, *[1] * self._design.message_length][: self._design.message_length]
        found = beam_search(self.model, self._source(items), branches, _BEAMS, by_mean=True)
        return [
            [unspaced(" ".join(self._words(ids, item))) for ids in own]
            for item, own in zip(items, found, strict=True)
        ]

    def _words(self, ids: Sequence[int], item: Abstracted) -> list[str]:
        words = item.names.restore(self.vocabulary.spell(ids, item.source))
        return [word for word in words if word != _LINE_END]

    def _source(self, items: Sequence[Abstracted]) -> Source:
        names: list[list[int]] = []
        places = []
        for item in items:
            places.append({symbol: n for n, symbol in enumerate(item.meanings, len(names))})
            names += map(self.vocabulary.ids, item.meanings.values())
        name_at = ([own.get(s, -1) for s in i.source] for i, own in zip(items, places, strict=True))
        code = Code(
            self.padded(self.vocabulary.ids(item.source, item.source) for item in items),
            self.padded(item.signs for item in items),
            self.padded(names),
            self.padded(name_at, -1),
            self.padded(([*own.values()] for own in places), -1),
        )
        return self.model.encode(code)


def _abstracted(design: CodisumDesign, example: Example) -> Abstracted:
    lines = signed_lines(excerpt(example.change, _CHARACTERS_A_TOKEN * design.tokens))
    signed = ((" +-".index(sign), word) for sign, words in lines for word in [*words, _LINE_END])
    signs, words = zip(*islice(signed, design.tokens), strict=True)
    names = Names(words)
    return Abstracted(
        names,
        [*map(names.abstract, words)],
        [*signs],
        {key: name_words(name)[: design.name_words] for key, name in names.spellings.items()},
        [*map(names.abstract, pieces(example.message)[: design.message_length])],
    )
