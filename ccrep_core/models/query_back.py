"""CCRep's query back: a query made from the changed code reads both sides of the change."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from ccrep_core.models.layout import LINE_SLOTS, Layout

Variant = Literal["token", "line", "hybrid"]

HEADS = 4


class Branch(NamedTuple):
    """The sizes of the token or the line query back. `dropout` is `Enc`'s."""

    width: int
    feed_forward: int
    layers: int
    dropout: float
    back_dropout: float

    def encoder(self) -> "PackedEncoder":
        return PackedEncoder(self.width, self.feed_forward, self.layers, self.dropout)


def gather(rows: Tensor, table: Tensor) -> Tensor:
    """`[N, D]` to `[G, L, D]`. Empty slots hold an arbitrary row, which the caller must mask."""
    return nn.functional.embedding(table.clamp(min=0), rows)


def mean(rows: Tensor, table: Tensor) -> Tensor:
    """Each group's mean, `[G, D]`; zero for an empty group."""
    used = (table >= 0).to(rows.dtype)[:, None]
    return (used @ gather(rows, table))[:, 0] / used.sum(-1).clamp(min=1)


def sinusoids(length: int, width: int) -> Tensor:
    """Position encodings `[length, width]`: the sine half, then the cosine half."""
    angles = torch.arange(length)[:, None] * 10_000 ** -(torch.arange(0, width, 2) / width)
    return torch.cat([angles.sin(), angles.cos()], 1)


def attend(query: Tensor, key: Tensor, value: Tensor, table: Tensor) -> Tensor:
    # query: [G, Q, D]; key, value: [G, L, D]; table: [G, L], -1 where a key is padding
    query, key, value = (x.unflatten(-1, (HEADS, -1)).transpose(1, 2) for x in (query, key, value))
    scores = (query * query.shape[-1] ** -0.5) @ key.mT
    return (_weights(scores, table[:, None]) @ value).transpose(1, 2).flatten(2)  # [G, Q, D]


def attend_once(query: Tensor, rows: Tensor, table: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`attend` for one query a group, `[G, D]`, with the layer that gives keys and values.

    It projects the query and what it finds, which is far less work than projecting every row.
    """
    to_key, to_value = weight.unflatten(0, (2, HEADS, -1))  # [H, D / H, D] each
    asked = query.unflatten(-1, (HEADS, -1)).transpose(0, 1) * to_key.shape[1] ** -0.5
    memory = gather(rows, table)
    scores = (asked @ to_key).transpose(0, 1) @ memory.mT  # The keys' bias moves them all alike.
    found = (_weights(scores, table) @ memory).transpose(0, 1) @ to_value.mT  # [H, G, D / H]
    return found.transpose(0, 1).flatten(1) + bias.chunk(2)[1]


def _weights(scores: Tensor, table: Tensor) -> Tensor:
    return scores.masked_fill(table.unsqueeze(-2) < 0, -1e4).softmax(-1)


class PackedLayer(nn.Module):
    """A post-norm Transformer layer over packed rows that attend within their groups."""

    def __init__(self, width: int, feed_forward: int, dropout: float) -> None:
        super().__init__()
        self.project_in, self.project_out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, feed_forward), nn.ReLU(), nn.Linear(feed_forward, width)
        )
        self.norms = nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width)])
        self.dropout = nn.Dropout(dropout)

    def forward(self, rows: Tensor, groups: Tensor, slots: Tensor) -> Tensor:
        query, key, value = gather(self.project_in(rows), groups).chunk(3, dim=-1)
        found = attend(query, key, value, groups).flatten(0, 1).index_select(0, slots)
        return self._mix(rows, found)

    def firsts(self, rows: Tensor, groups: Tensor) -> Tensor:
        """The output for each group's first row alone, `[G, D]`."""
        first, width = rows.index_select(0, groups[:, 0]), rows.shape[1]
        weight, bias = self.project_in.weight, self.project_in.bias
        query = nn.functional.linear(first, weight[:width], bias[:width])
        return self._mix(first, attend_once(query, rows, groups, weight[width:], bias[width:]))

    def _mix(self, rows: Tensor, found: Tensor) -> Tensor:
        rows = self.norms[0](rows + self.dropout(self.project_out(found)))
        return self.norms[1](rows + self.dropout(self.feed_forward(rows)))


class PackedEncoder(nn.Module):
    def __init__(self, width: int, feed_forward: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            PackedLayer(width, feed_forward, dropout) for _ in range(layers)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, rows: Tensor, groups: Tensor, slots: Tensor) -> Tensor:
        for layer in self.layers:
            rows = layer(rows, groups, slots)
        return self.norm(rows)

    def firsts(self, rows: Tensor, groups: Tensor, slots: Tensor) -> Tensor:
        *lower, last = self.layers
        for layer in lower:
            rows = layer(rows, groups, slots)
        assert isinstance(last, PackedLayer)
        return self.norm(last.firsts(rows, groups))


class Back(nn.Module):
    """`Att(q, Hb) + Att(q, Ha)`, with `Att(q, H) = LN(q + Dropout(Linear(MHA(q, H, H))))`."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.project = nn.Linear(width, width)
        self.dropout, self.norm = nn.Dropout(dropout), nn.LayerNorm(width)

    def forward(self, query: Tensor, code: Tensor, layout: Layout[Tensor]) -> Tensor:
        # query: [B, D]; code: [N, D]
        asked = self.query(query)

        def read(side: Tensor) -> Tensor:
            found = attend_once(asked, code, side, self.key_value.weight, self.key_value.bias)
            return self.norm(query + self.dropout(self.project(found)))

        return read(layout.before) + read(layout.after)


class TokenQueryBack(nn.Module):
    def __init__(self, sizes: Branch) -> None:
        super().__init__()
        self.encoder, self.back = sizes.encoder(), Back(sizes.width, sizes.back_dropout)

    def forward(self, code: Tensor, layout: Layout[Tensor]) -> Tensor:
        flagged = code.index_select(0, layout.flagged)
        encoded = self.encoder(flagged, layout.flagged_groups, layout.flagged_slots)
        return self.back(mean(encoded, layout.flagged_groups), code, layout)


class LineQueryBack(nn.Module):
    positions: Tensor

    def __init__(self, sizes: Branch) -> None:
        super().__init__()
        self.markers = nn.Parameter(torch.randn(2, sizes.width) * 0.02)  # CLS and SEP
        self.encoder, self.back = sizes.encoder(), Back(sizes.width, sizes.back_dropout)
        self.register_buffer("positions", sinusoids(2 * LINE_SLOTS + 2, sizes.width), False)

    def forward(self, code: Tensor, layout: Layout[Tensor]) -> Tensor:
        tokens = torch.cat([self.markers, code]).index_select(0, layout.line_tokens)
        placed = 2 * tokens + self.positions.index_select(0, layout.line_positions)
        pairs = self.encoder.firsts(placed, layout.line_groups, layout.line_slots)  # [R, D]
        return self.back(mean(pairs, layout.change_lines), code, layout)


class HybridQueryBack(nn.Module):
    """`LN(Wt vt) + LN(Wl vl)`, or `[vt; vl]` where there is no `merge_dropout`."""

    def __init__(self, token: Branch, line: Branch, merge_dropout: float | None) -> None:
        super().__init__()
        width = token.width
        self.branches = nn.ModuleList([TokenQueryBack(token), LineQueryBack(line)])
        self.merges = nn.ModuleList(
            nn.Sequential(nn.Linear(width, width, False), nn.LayerNorm(width), nn.Dropout(dropout))
            for dropout in ([] if merge_dropout is None else [merge_dropout] * 2)
        )

    def forward(self, code: Tensor, layout: Layout[Tensor]) -> Tensor:
        token, line = (branch(code, layout) for branch in self.branches)
        if not self.merges:
            return torch.cat([token, line], dim=1)
        return self.merges[0](token) + self.merges[1](line)


def query_back(
    variant: Variant, token: Branch, line: Branch, merge_dropout: float | None
) -> nn.Module:
    """A module from packed token encodings `[N, D]` and their layout to change vectors `[B, D]`."""
    if variant == "hybrid":
        return HybridQueryBack(token, line, merge_dropout)
    return TokenQueryBack(token) if variant == "token" else LineQueryBack(line)
