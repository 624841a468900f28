"""CCRep as its authors' code computes it, from our modules and with our weights: the baseline.

Everything is fp32, in batches of 32 in file order. Padding is computed and then masked.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ccrep_core.models.copy_decoder import CopyDecoder
from ccrep_core.models.layout import LINE_SLOTS, Layout, Side, lay_out
from ccrep_core.models.query_back import (
    HEADS,
    Back,
    HybridQueryBack,
    LineQueryBack,
    PackedEncoder,
    TokenQueryBack,
    attend,
    gather,
    mean,
)
from ccrep_core.models.search import Cache, Decoder, Source
from ccrep_core.tasks.designs.classifying import Classifier, Labelled

BATCH = 32
ROW = 2 * LINE_SLOTS + 2


@torch.no_grad()
def dense_logits(model: Classifier, items: Sequence[Labelled], lines: int) -> list[float]:
    """`model` holds its own encoder. `lines` is the paper's L."""
    logits = []
    for start in range(0, len(items), BATCH):
        batch = items[start : start + BATCH]
        code, layout = encoded(model, [item.tokens.sides for item in batch])
        vector = query_back(model.reader.query_back, code, layout, lines)
        logits += model.judge(vector, batch).tolist()
    return logits


def encoded(model: Classifier, changes: Sequence[Sequence[Side]]) -> tuple[Tensor, Layout[Tensor]]:
    """Each side is one call, padded to its longest. The rows of padding come last."""
    device, sides, padding = model.reader.centre.device, [], []
    for side in zip(*changes, strict=True):
        ids = model.padded((one.ids.tolist() for one in side), -1)
        (hidden,) = model.reader.encoder(ids.clamp(min=0), (ids >= 0).long())
        sides.append([rows[: len(one.ids)] for rows, one in zip(hidden, side, strict=True)])
        padding.append(hidden[ids < 0])
    code = torch.cat([*(rows for pair in zip(*sides, strict=True) for rows in pair), *padding])
    return code, Layout(*(torch.as_tensor(np.asarray(t), device=device) for t in lay_out(changes)))


def query_back(module: nn.Module, code: Tensor, layout: Layout[Tensor], lines: int) -> Tensor:
    if isinstance(module, HybridQueryBack):
        parts = zip(module.branches, module.merges, strict=True)
        return sum(merge(query_back(branch, code, layout, lines)) for branch, merge in parts)
    query = token_query if isinstance(module, TokenQueryBack) else line_query
    return back(module.back, query(module, code, layout, lines), code, layout)


def back(module: Back, query: Tensor, code: Tensor, layout: Layout[Tensor]) -> Tensor:
    def read(side: Tensor) -> Tensor:
        key, value = module.key_value(gather(code, side)).chunk(2, dim=-1)
        found = attend(module.query(query)[:, None], key, value, side)[:, 0]
        return module.norm(query + module.project(found))

    return read(layout.before) + read(layout.after)


def token_query(module: TokenQueryBack, code: Tensor, layout: Layout[Tensor], _: int) -> Tensor:
    groups = layout.flagged_groups
    rows = transformer(module.encoder, gather(code[layout.flagged], groups), groups < 0)
    return mean(rows[groups >= 0], groups)


def line_query(module: LineQueryBack, code: Tensor, layout: Layout[Tensor], lines: int) -> Tensor:
    """`[B·L, 130, D]`, however few of those slots hold a token."""
    changes, pairs = torch.nonzero(layout.change_lines >= 0).T
    places, real = changes * lines + pairs, layout.line_groups[: len(pairs)] >= 0
    tokens = layout.line_groups[: len(pairs)][real]
    slots = places[:, None].expand_as(real)[real], layout.line_positions[tokens]
    rows = code.new_zeros(len(layout.before) * lines, ROW, code.shape[1])
    rows[slots] = torch.cat([module.markers, code])[layout.line_tokens[tokens]]
    padding = torch.ones(rows.shape[:2], dtype=torch.bool, device=code.device)
    padding[slots] = padding[:, 0] = False
    first = transformer(module.encoder, 2 * rows + module.positions, padding)[:, 0]
    return mean(first[places], layout.change_lines)


def transformer(encoder: PackedEncoder, rows: Tensor, padding: Tensor) -> Tensor:
    for ours in encoder.layers:
        theirs = nn.TransformerEncoderLayer(rows.shape[-1], HEADS, batch_first=True, device="meta")
        theirs.self_attn.in_proj_weight, theirs.self_attn.in_proj_bias = (
            ours.project_in.parameters()
        )
        theirs.self_attn.out_proj, (theirs.norm1, theirs.norm2) = ours.project_out, ours.norms
        theirs.linear1, _, theirs.linear2 = ours.feed_forward
        rows = theirs.eval()(rows, src_key_padding_mask=padding)
    return encoder.norm(rows)


class Uncached(Decoder):
    """Each step projects the memory again, and reads the whole prefix again."""

    def __init__(self, decoder: CopyDecoder) -> None:
        super().__init__()
        self.decoder = decoder

    def start(self, source: Source) -> Cache:
        return Cache(source, [source.symbols.new_zeros(len(source.symbols), 1, 0)])

    def step(self, cache: Cache, previous: Tensor) -> tuple[Tensor, Cache]:
        prefix = torch.cat([cache.of_beam[0], previous[..., None]], dim=-1)
        fresh = self.decoder.start(Source(*cache.of_source))
        empty = [past.expand(-1, prefix.shape[1], -1, -1, -1) for past in fresh.of_beam]
        states, _ = self.decoder.read(fresh._replace(of_beam=empty), prefix)
        return self.decoder.odds(fresh, states[:, :, -1]), cache._replace(of_beam=[prefix])
