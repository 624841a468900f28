"""The papers' head for patch correctness and defect prediction, and its message encoder."""

import torch
from torch import Tensor, nn

from ccrep_core.models.search import PAD

_WINDOWS = (1, 2, 3)


class MessageCnn(nn.Module):
    """Convolutions over one, two and three words, each pooled by its maximum."""

    def __init__(self, vocabulary: int, embedding: int, filters: int) -> None:
        super().__init__()
        self.width = filters * len(_WINDOWS)
        self.embed = nn.Embedding(vocabulary, embedding, padding_idx=PAD)
        self.convolutions = nn.ModuleList(nn.Conv1d(embedding, filters, n) for n in _WINDOWS)

    def forward(self, words: Tensor) -> Tensor:
        # words: [B, T]. A window counts if it starts at a word.
        embedded = self.embed(nn.functional.pad(words, (0, max(_WINDOWS) - 1))).mT
        found = [convolve(embedded)[..., : words.shape[1]] for convolve in self.convolutions]
        return (torch.cat(found, dim=1).relu() * (words != PAD)[:, None]).amax(-1)


def classifier_head(inputs: int, hidden: int, dropout: float) -> nn.Module:
    """From `[B, inputs]` to logits `[B]`."""
    return nn.Sequential(
        *(nn.Dropout(dropout), nn.Linear(inputs, hidden), nn.ReLU()),
        *(nn.Dropout(dropout), nn.Linear(hidden, 1), nn.Flatten(0)),
    )
