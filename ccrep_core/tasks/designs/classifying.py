"""CCRep for patch correctness, and for defect prediction with the commit's message."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ccrep_core.change.spacing import pieces
from ccrep_core.models.classifier import MessageCnn, classifier_head
from ccrep_core.tasks.designs.config import DefectsDesign, PatchesDesign
from ccrep_core.tasks.designs.example import Example
from ccrep_core.tasks.designs.network import Network
from ccrep_core.tasks.designs.reading import Reader, Tokens
from ccrep_core.tasks.designs.vocabulary import Vocabulary
from ccrep_core.tasks.encoding import Encode

_WIDE = 512


class Labelled(NamedTuple):
    tokens: Tokens
    message: list[int]
    label: bool


class Classifier(Network[Labelled]):
    def __init__(
        self, design: PatchesDesign | DefectsDesign, vocabulary: Vocabulary, encode: Encode | None
    ) -> None:
        super().__init__()
        self._design, self.vocabulary, self.reader = design, vocabulary, Reader(design, encode)
        self.message, width = None, self.reader.vector_width or self.reader.width
        if isinstance(design, DefectsDesign):
            self.message = MessageCnn(len(vocabulary), design.embedding, design.filters)
            width += self.message.width
        self.head = classifier_head(width, design.head_width, design.head_dropout)

    @staticmethod
    def vocabulary_of(
        design: PatchesDesign | DefectsDesign, examples: Sequence[Example]
    ) -> Vocabulary:
        return Vocabulary.of([], (_words(design, e) for e in examples), design.least_uses)

    def batch_size(self) -> int:
        """One wide change fills a CPU, and more would only pad each other's lines."""
        is_full = self.reader.centre.is_cpu and self.reader.width >= _WIDE
        return 1 if is_full else super().batch_size()

    def item(self, example: Example) -> Labelled:
        message = self.vocabulary.ids(_words(self._design, example))
        return Labelled(self.reader.tokenize(example.change), message, example.label)

    def length(self, item: Labelled) -> int:
        return len(item.tokens.diff) + sum(len(side.ids) for side in item.tokens.sides)

    def forward(self, items: Sequence[Labelled]) -> Tensor:
        logits = self._logits(items).float()
        labels = logits.new_tensor([item.label for item in items])
        return nn.functional.binary_cross_entropy_with_logits(logits, labels)

    def answer(self, items: Sequence[Labelled]) -> list[float]:
        return self._logits(items).tolist()

    def _logits(self, items: Sequence[Labelled]) -> Tensor:
        vector, rows, padding = self.reader([item.tokens for item in items])
        if self._design.variant == "none":
            is_mean = self._design.pooling == "mean"
            vector = rows.sum(1) / (~padding).sum(1, keepdim=True) if is_mean else rows[:, 0]
        return self.judge(vector, items)

    def judge(self, vector: Tensor, items: Sequence[Labelled]) -> Tensor:
        if self.message:
            message = self.message(self.padded(item.message for item in items))
            vector = torch.cat([vector, message], dim=1)
        return self.head(vector)


def _words(design: PatchesDesign | DefectsDesign, example: Example) -> list[str]:
    most = design.message_words if isinstance(design, DefectsDesign) else 0
    return pieces(example.message.lower())[:most]
