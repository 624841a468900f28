"""CoDiSum: a GRU that reads a change's structure and the meaning of its names, and can copy."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from ccrep_core.models.query_back import gather
from ccrep_core.models.search import PAD, AdditiveAttention, Cache, Decoder, Source, known, shifted

Semantics = Literal["aligned", "apart", "none"]

_SIGNS = 3
_TINY = 1e-20


class Code(NamedTuple):
    """B changes of T tokens, which hold N names of W words in all. A table's empty slot is -1."""

    symbols: Tensor  # [B, T]
    signs: Tensor  # [B, T]
    name_words: Tensor  # [N, W]
    name_at: Tensor  # [B, T]: which name each token stands for
    names_of: Tensor  # [B, *]: each change's names


class BiGru(nn.Module):
    """Turns each sequence round for the backward direction: packing is slow on a CPU."""

    def __init__(self, inputs: int, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        sizes = [inputs, *[2 * width] * (layers - 1)]
        self.forwards, self.backwards = (
            nn.ModuleList(nn.GRU(size, width, batch_first=True) for size in sizes) for _ in range(2)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, rows: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """From `[B, T, I]` to the top states `[B, T, 2W]` and each layer's last `[B, L, 2W]`."""
        batch, steps = (torch.arange(size, device=rows.device) for size in rows.shape[:2])
        turned, finals = (batch[:, None], (lengths[:, None] - 1 - steps) % len(steps)), []
        for onward, backward in zip(self.forwards, self.backwards, strict=True):
            rows = self.dropout(rows)
            ahead, behind = onward(rows)[0], backward(rows[turned])[0]
            finals.append(torch.cat([ahead[batch, lengths - 1], behind[batch, lengths - 1]], -1))
            rows = torch.cat([ahead, behind[turned]], dim=-1)
        return rows, torch.stack(finals, dim=1)


class Codisum(Decoder):
    """`encode` makes the source that the decoder reads."""

    def __init__(
        self,
        vocabulary: int,
        writable: int,
        *,
        width: int,
        layers: int,
        embedding: int,
        sign_embedding: int,
        attention: int,
        dropout: float,
        semantics: Semantics,
        copying: bool,
    ) -> None:
        super().__init__()
        self.is_aligned, self.state = semantics == "aligned", 2 * width
        self.memory = self.state * (1 if semantics == "none" else 2)
        self.embed = nn.Embedding(vocabulary, embedding)
        self.sign = nn.Embedding(_SIGNS, sign_embedding)
        self.structure = BiGru(sign_embedding + embedding, width, layers, dropout)
        self.meaning = None if semantics == "none" else BiGru(embedding, width, layers, dropout)
        self.recurrent = nn.GRU(
            embedding, self.state, layers, batch_first=True, dropout=dropout * (layers > 1)
        )
        self.attention = AdditiveAttention(self.memory, self.state, attention)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(self.state + self.memory + sign_embedding, writable)
        self.gate = nn.Linear(self.state + self.memory + embedding, 1) if copying else None

    def encode(self, code: Code) -> Source:
        """A memory row is `[h; z; sign]`. The structure's final states come first, a row each."""
        symbols, padding, signs = code.symbols, code.symbols == PAD, self.sign(code.signs)
        tokens = torch.cat([signs, self._embedded(symbols)], dim=-1)
        rows, finals = self.structure(tokens, (~padding).sum(1))
        if self.meaning:
            lengths = (code.name_words != PAD).sum(1).clamp(min=1)
            meanings = self.meaning(self._embedded(code.name_words), lengths)[1][:, -1]
            if self.is_aligned:
                beside = gather(meanings, code.name_at) * (code.name_at >= 0)[..., None]
                rows = torch.cat([rows, beside], dim=-1)
            else:  # The names follow the code, and nothing tells where each one stood.
                after, names = gather(meanings, code.names_of), code.names_of.shape[1]
                rows = torch.cat([_pad(rows, 0, self.state), _pad(after, self.state, 0)], dim=1)
                signs, symbols = _pad(signs, 0, 0, 0, names), _pad(symbols, 0, names)
                padding = torch.cat([padding, code.names_of < 0], dim=1)
        rows = torch.cat([rows, signs], dim=-1)
        memory = torch.cat([_pad(finals, 0, rows.shape[-1] - self.state), rows], dim=1)
        return Source(memory, padding, symbols)

    def start(self, source: Source) -> Cache:
        layers = self.recurrent.num_layers
        finals, rows = source.memory[:, :layers, : self.state], source.memory[:, layers:]
        keys = self.attention.keys(rows[..., : self.memory])
        return Cache([rows, keys, source.padding, source.symbols], [finals[:, None]])

    def step(self, cache: Cache, previous: Tensor) -> tuple[Tensor, Cache]:
        (hidden,), embedded = cache.of_beam, self._embedded(previous)
        states, after = self._recur(embedded.flatten(0, 1)[:, None], hidden.flatten(0, 1))
        features, gate, weights = self._attend(cache, states.view(*previous.shape, -1), embedded)
        symbols = cache.of_source[-1][:, None].expand_as(weights)
        room = self.embed.num_embeddings + symbols.shape[-1] - self.output.out_features
        odds = _pad(gate * self.output(features).softmax(-1), 0, room)
        odds = odds.scatter_add_(-1, symbols, (1 - gate) * weights).log()
        return odds, cache._replace(of_beam=[after.reshape(hidden.shape)])

    def forward(self, source: Source, targets: Tensor) -> Tensor:
        cache, embedded, real = self.start(source), self._embedded(shifted(targets)), targets != PAD
        states, _ = self._recur(embedded, cache.of_beam[0][:, 0])
        features, gate, weights = (part[real] for part in self._attend(cache, states, embedded))
        places = (source.symbols[:, None] == targets[..., None])[real] & (self.gate is not None)
        words = known(targets[real], self.output.out_features)
        written = self.output(self.dropout(features)).float().softmax(-1).gather(1, words[:, None])
        # A word that can only be copied must not be got right by writing UNKNOWN.
        written = written[:, 0] * ((words == targets[real]) | ~places.any(1))
        return (gate[:, 0] * written + (1 - gate[:, 0]) * (weights * places).sum(1) + _TINY).log()

    def _embedded(self, ids: Tensor) -> Tensor:
        return self.embed(known(ids, self.embed.num_embeddings))

    def _recur(self, embedded: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        # embedded: [B, S, E]; hidden: [B, L, W]
        states, hidden = self.recurrent(embedded, hidden.transpose(0, 1).contiguous())
        return states, hidden.transpose(0, 1)

    def _attend(self, cache: Cache, states: Tensor, embedded: Tensor) -> tuple[Tensor, ...]:
        """`[s; c; Σ a sign]`, the chance `p` of writing, not copying, and the weights `a`."""
        rows, keys, padding, _ = cache.of_source
        weights = self.attention(states, keys, padding).softmax(-1)
        features = torch.cat([states, weights @ rows], dim=-1)
        if not self.gate:
            return features, torch.ones_like(weights[..., :1]), weights
        asked = torch.cat([features[..., : self.state + self.memory], embedded], dim=-1)
        return features, self.gate(asked).float().sigmoid(), weights


def _pad(tensor: Tensor, *margins: int) -> Tensor:
    return nn.functional.pad(tensor, margins)
