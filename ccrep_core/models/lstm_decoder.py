"""CCRep's decoder for the CoReC data: an LSTM with additive attention, and no copying."""

import torch
from torch import Tensor, nn

from ccrep_core.models.search import PAD, AdditiveAttention, Cache, Decoder, Source, known, shifted


class LstmDecoder(Decoder):
    def __init__(
        self,
        vocabulary: int,
        *,
        memory: int,
        width: int,
        layers: int,
        embedding: int,
        attention: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.embed = nn.Embedding(vocabulary, embedding)
        self.opening = nn.Identity() if width == memory else nn.Linear(memory, width)
        self.attention = AdditiveAttention(memory, width, attention)
        self.cells = nn.ModuleList(
            nn.LSTMCell(width if layer else memory + embedding, width) for layer in range(layers)
        )
        self.dropout, self.output = nn.Dropout(dropout), nn.Linear(width, vocabulary)

    def start(self, source: Source) -> Cache:
        memory, padding, _ = source
        hidden = self.opening(memory[torch.arange(len(memory)), (~padding).sum(1) - 1])[:, None]
        return Cache(
            [memory, self.attention.keys(memory), padding],
            [hidden, torch.zeros_like(hidden)] * len(self.cells),
        )

    def step(self, cache: Cache, previous: Tensor) -> tuple[Tensor, Cache]:
        top, cache = self._advance(cache, self.embed(previous))
        return self.output(top).log_softmax(-1), cache

    def forward(self, source: Source, targets: Tensor) -> Tensor:
        targets, cache, tops = known(targets, self.embed.num_embeddings), self.start(source), []
        for embedded in self.dropout(self.embed(shifted(targets))).split(1, dim=1):
            top, cache = self._advance(cache, embedded)
            tops.append(top)
        logits = self.output(self.dropout(torch.cat(tops, dim=1)[targets != PAD]))
        return -nn.functional.cross_entropy(logits, targets[targets != PAD], reduction="none")

    def _advance(self, cache: Cache, embedded: Tensor) -> tuple[Tensor, Cache]:
        # embedded: [B, K, E]; a beam's state is each layer's hidden and cell, [B, K, W]
        (memory, keys, padding), before = cache
        context = self.attention(before[0], keys, padding).softmax(-1) @ memory
        inputs, after = torch.cat([context, embedded], dim=-1).flatten(0, 1), []
        for cell, hidden, content in zip(self.cells, before[::2], before[1::2], strict=True):
            inputs, content = cell(inputs, (hidden.flatten(0, 1), content.flatten(0, 1)))
            after += [inputs.view_as(hidden), content.view_as(hidden)]
        return after[-2], cache._replace(of_beam=after)
