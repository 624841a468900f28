"""CCRep's two message generators. They decode from the diff's rows, each beside the vector."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ccrep_core.errors import CcrepError
from ccrep_core.models.copy_decoder import CopyDecoder
from ccrep_core.models.lstm_decoder import LstmDecoder
from ccrep_core.models.search import END, PAD, Decoder, Source, beam_search
from ccrep_core.tasks.designs.config import CopyDesign, LstmDesign
from ccrep_core.tasks.designs.example import Example
from ccrep_core.tasks.designs.names import Names, is_placeholder
from ccrep_core.tasks.designs.network import Network
from ccrep_core.tasks.designs.reading import Reader, Tokenizer, Tokens
from ccrep_core.tasks.designs.spellers import speller_for
from ccrep_core.tasks.designs.vocabulary import Vocabulary
from ccrep_core.tasks.encoding import Encode


class Described(NamedTuple):
    """`source` has the symbol that copying each of the diff's tokens writes, or an empty one."""

    tokens: Tokens
    names: Names
    source: list[str]
    source_ids: list[int]
    target: list[int]


class Generator(Network[Described]):
    def __init__(
        self, design: LstmDesign | CopyDesign, vocabulary: Vocabulary, encode: Encode | None
    ) -> None:
        super().__init__()
        self._design, self.vocabulary, self.reader = design, vocabulary, Reader(design, encode)
        self._speller = speller_for(design, self.reader.tokenize)
        self.decoder = _decoder(
            design, len(vocabulary), self.reader.width + self.reader.vector_width
        )
        self._tags = {
            symbol: n for n, symbol in enumerate(filter(is_placeholder, vocabulary.symbols), 1)
        }
        # A name's row also says which placeholder it is.
        self.tag = nn.Embedding(len(self._tags) + 1, self.reader.width, PAD) if self._tags else None

    @staticmethod
    def vocabulary_of(design: LstmDesign | CopyDesign, examples: Sequence[Example]) -> Vocabulary:
        tokenize = Tokenizer(design)
        speller = speller_for(design, tokenize)
        is_abstract = isinstance(design, CopyDesign)
        messages = (
            speller.symbols(
                e.message, speller.names(tokenize(e.change)) if is_abstract else Names([])
            )
            for e in examples
        )
        return Vocabulary.of(messages, [], design.least_uses)

    def item(self, example: Example) -> Described:
        tokens = self.reader.tokenize(example.change)
        names = self._speller.names(tokens)
        source = self._speller.source(tokens, names)
        target = self.vocabulary.ids(self._speller.symbols(example.message, names), source)
        return Described(tokens, names, source, self.vocabulary.ids(source, source), [*target, END])

    def length(self, item: Described) -> int:
        return len(item.tokens.diff) + 16 * len(item.target)

    def forward(self, items: Sequence[Described]) -> Tensor:
        targets = self.padded(item.target for item in items)
        return -self.decoder(self.source(items), targets).sum() / len(items)

    def answer(self, items: Sequence[Described]) -> list[list[str]]:
        beams, steps = self._design.beams, self._design.steps
        found = beam_search(self.decoder, self.source(items), [beams] * steps, beams, by_mean=False)
        return [
            [
                self._speller.message(self.vocabulary.spell(ids, item.source), item.names)
                for ids in own
            ]
            for item, own in zip(items, found, strict=True)
        ]

    def source(self, items: Sequence[Described]) -> Source:
        vector, rows, padding = self.reader([item.tokens for item in items])
        if self.tag:
            rows = rows + self.tag(
                self.padded([self._tags.get(s, PAD) for s in i.source] for i in items)
            )
        memory = torch.cat([rows, vector[:, None].expand(-1, rows.shape[1], -1)], dim=-1)
        return Source(memory, padding, self.padded(item.source_ids for item in items))


def _decoder(design: LstmDesign | CopyDesign, vocabulary: int, memory: int) -> Decoder:
    width = design.decoder_width or memory
    sizes = {
        "memory": memory,
        "width": width,
        "layers": design.decoder_layers,
        "embedding": design.embedding,
        "attention": design.attention or width,
    }
    if isinstance(design, LstmDesign):
        return LstmDecoder(vocabulary, **sizes, dropout=design.decoder_dropout)
    if width % design.heads:
        raise CcrepError(f"the decoder's width, {width}, is no multiple of `heads`; change either")
    steps = max(design.steps, design.message_length)
    return CopyDecoder(
        vocabulary, **sizes, heads=design.heads, steps=steps, dropout=design.decoder_dropout
    )
