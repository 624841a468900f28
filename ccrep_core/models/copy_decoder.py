"""CCRep's decoder for the FIRA data: a pre-norm Transformer that can copy from the diff."""

from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn

from ccrep_core.models.query_back import sinusoids
from ccrep_core.models.search import (
    IMPOSSIBLE,
    PAD,
    AdditiveAttention,
    Cache,
    Decoder,
    Source,
    known,
    shifted,
)

_RESIDUAL_DROPOUT_RATIO = 2  # The paper has 0.1 inside a block and 0.2 on its output.


class Attention(nn.Module):
    """Multi-head attention whose keys and values are made apart, to be cached."""

    def __init__(self, width: int, memory: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(memory, 2 * width)
        self.project = nn.Linear(width, width)

    def remember(self, rows: Tensor) -> Tensor:
        """`[..., T, M]` to keys and values `[..., 2H, T, D]`."""
        return self.key_value(rows).unflatten(-1, (2 * self.heads, -1)).transpose(-2, -3)

    def forward(self, rows: Tensor, keys: Tensor, values: Tensor, hidden: Tensor) -> Tensor:
        # rows: [..., Q, W]; hidden: broadcasts to [..., H, Q, T], True where a key may not be seen
        query = self.query(rows).unflatten(-1, (self.heads, -1)).transpose(-2, -3)
        scores = (query * query.shape[-1] ** -0.5) @ keys.mT
        found = scores.masked_fill(hidden, IMPOSSIBLE).softmax(-1) @ values
        return self.project(found.transpose(-2, -3).flatten(-2))


class Layer(nn.Module):
    def __init__(self, width: int, memory: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.own, self.cross = Attention(width, width, heads), Attention(width, memory, heads)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Dropout(dropout), nn.Linear(width, width)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.dropout = nn.Dropout(min(_RESIDUAL_DROPOUT_RATIO * dropout, 1))

    def forward(
        self, rows: Tensor, past: Tensor, keys: Tensor, values: Tensor, padding: Tensor
    ) -> tuple[Tensor, Tensor]:
        # rows: [B, K, S, W]; past: [B, K, 2H, P, D]; keys, values: [B, H, T, D], the memory's
        normed = self.norms[0](rows)
        past = torch.cat([past, self.own.remember(normed)], dim=-2)
        new, all_ = rows.shape[2], past.shape[-2]
        later = torch.ones(new, all_, dtype=torch.bool, device=rows.device).triu(all_ - new + 1)
        rows = rows + self.dropout(self.own(normed, *past.chunk(2, dim=-3), later))
        # A source's beams are one run of queries, so its memory is not repeated for each.
        found = self.cross(self.norms[1](rows).flatten(1, 2), keys, values, padding[:, None, None])
        rows = rows + self.dropout(found.view_as(rows))
        return rows + self.dropout(self.feed_forward(self.norms[2](rows))), past


class CopyDecoder(Decoder):
    """Its output is `[g0 softmax(vocabulary); g1 softmax(positions)]`, duplicates not summed."""

    positions: Tensor

    def __init__(
        self,
        vocabulary: int,
        *,
        memory: int,
        width: int,
        layers: int,
        heads: int,
        embedding: int,
        attention: int,
        steps: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.embed, self.widen = nn.Embedding(vocabulary, embedding), nn.Linear(embedding, width)
        self.register_buffer("positions", sinusoids(steps + 1, width), False)
        self.layers = nn.ModuleList(Layer(width, memory, heads, dropout) for _ in range(layers))
        self.norm, self.output = nn.LayerNorm(width), nn.Linear(width, vocabulary)
        self.pointer, self.gate = AdditiveAttention(memory, width, attention), nn.Linear(width, 2)

    def start(self, source: Source) -> Cache:
        memories = [
            half.contiguous()  # Or each step's products would copy it.
            for layer in cast(Iterable[Layer], self.layers)
            for half in layer.cross.remember(source.memory).chunk(2, dim=1)
        ]
        return Cache(
            [source.padding, source.symbols, self.pointer.keys(source.memory), *memories],
            [keys[:, None, :, :0].repeat(1, 1, 2, 1, 1) for keys in memories[::2]],
        )

    def step(self, cache: Cache, previous: Tensor) -> tuple[Tensor, Cache]:
        states, cache = self.read(cache, previous[..., None])
        return self.odds(cache, states[:, :, 0]), cache

    def forward(self, source: Source, targets: Tensor) -> Tensor:
        states, cache = self.read(self.start(source), shifted(targets)[:, None])
        states, real = states[:, 0], targets != PAD
        gate = self.gate(states[real]).float().log_softmax(-1)
        words = known(targets, self.embed.num_embeddings)[real]
        written = -nn.functional.cross_entropy(self.output(states[real]), words, reduction="none")
        # A target that is in the diff is labelled with its first position there.
        is_there, first = (source.symbols[:, None] == targets[..., None])[real].max(-1)
        copied = self._pointed(cache, states)[real].gather(1, first[:, None])[:, 0]
        return torch.where(is_there, gate[:, 1] + copied, gate[:, 0] + written)

    def read(self, cache: Cache, ids: Tensor) -> tuple[Tensor, Cache]:
        """The states `[B, K, S, W]` after ids `[B, K, S]`, which follow those in the cache."""
        (padding, _, _, *memories), pasts = cache
        rows = self.widen(self.embed(known(ids, self.embed.num_embeddings)))
        rows, longer = rows + self.positions[pasts[0].shape[-2] :][: ids.shape[-1]], []
        parts = zip(self.layers, pasts, memories[::2], memories[1::2], strict=True)
        for layer, past, keys, values in parts:
            rows, past = layer(rows, past, keys, values, padding)
            longer.append(past)
        return self.norm(rows), cache._replace(of_beam=longer)

    def odds(self, cache: Cache, states: Tensor) -> Tensor:
        """From states `[B, K, W]`. A symbol counts by the likeliest way to write it."""
        gate, symbols = self.gate(states).log_softmax(-1), cache.of_source[1]
        written = gate[..., :1] + self.output(states).log_softmax(-1)
        copied = gate[..., 1:] + self._pointed(cache, states)
        odds = nn.functional.pad(written, (0, symbols.shape[1]), value=IMPOSSIBLE)
        return odds.scatter_reduce_(-1, symbols[:, None].expand_as(copied), copied, "amax")

    def _pointed(self, cache: Cache, states: Tensor) -> Tensor:
        _, symbols, keys, *_ = cache.of_source
        return self.pointer(states, keys, symbols == PAD).log_softmax(-1)
