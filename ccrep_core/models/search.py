"""Beam search, and what the papers' decoders have in common.

A symbol's id is its place in the vocabulary. One that is only in the source has the id
`len(vocabulary) + its first position there`, so that it can be copied.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

PAD, UNKNOWN, START, END = range(4)
IMPOSSIBLE = -1e4

_NUMBERS_AT_ONCE = 1 << 22


class Source(NamedTuple):
    memory: Tensor  # [B, T, M]
    padding: Tensor  # [B, T], True where padded
    symbols: Tensor  # [B, T]: what copying each position writes; PAD where nothing can be copied


class Cache(NamedTuple):
    """What a step need not compute again, for B sources with K beams each."""

    of_source: Sequence[Tensor]  # [B, ...] each
    of_beam: Sequence[Tensor]  # [B, K, ...] each


class Decoder(nn.Module):
    def start(self, source: Source) -> Cache:
        """With one beam."""
        raise NotImplementedError

    def step(self, cache: Cache, previous: Tensor) -> tuple[Tensor, Cache]:
        """From ids `[B, K]` to the log-probability `[B, K, *]` of each id that may follow."""
        raise NotImplementedError

    def forward(self, source: Source, targets: Tensor) -> Tensor:
        """Teacher forcing: the log-probability of each target `[B, S]` that is not PAD, flat."""
        raise NotImplementedError


class AdditiveAttention(nn.Module):
    """`w·tanh(A m + B s)`. The keys `A m` are computed once for a source."""

    def __init__(self, memory: int, state: int, width: int) -> None:
        super().__init__()
        self.keys, self.query = nn.Linear(memory, width), nn.Linear(state, width, bias=False)
        self.score = nn.Linear(width, 1, bias=False)

    def forward(self, states: Tensor, keys: Tensor, padding: Tensor) -> Tensor:
        # states: [B, Q, S]; keys: [B, T, A]; padding: [B, T], True where padded
        queries = self.query(states)[:, :, None]
        # All sources at once would be [B, Q, T, A], which is far larger than a CPU's cache.
        size = max(1, _NUMBERS_AT_ONCE // (keys[0].numel() * states.shape[1]))
        parts = zip(keys[:, None].split(size), queries.split(size), strict=True)
        scores = torch.cat([self.score((key + query).tanh_()) for key, query in parts])[..., 0]
        return scores.float().masked_fill(padding[:, None], IMPOSSIBLE)  # [B, Q, T]


def known(ids: Tensor, vocabulary: int) -> Tensor:
    return ids.masked_fill(ids >= vocabulary, UNKNOWN)


def shifted(targets: Tensor) -> Tensor:
    """What a decoder has read before each target."""
    return nn.functional.pad(targets[:, :-1], (1, 0), value=START)


def beam_search(
    decoder: Decoder, source: Source, branches: Sequence[int], beams: int, *, by_mean: bool
) -> list[list[list[int]]]:
    """For each source, up to `beams` id sequences, best first.

    At step `i` a beam branches `branches[i]` ways. `by_mean` ranks by mean log-probability.
    """
    cache, device = decoder.start(source), source.memory.device
    open_rows = torch.arange(len(source.memory), device=device)
    written = torch.full((len(open_rows), 1, 1), START, device=device)  # [B, K, S]
    scores = torch.zeros(len(open_rows), 1, device=device)
    results: dict[int, list[list[int]]] = {}
    for step, ways in enumerate(branches):
        odds, cache = decoder.step(cache, written[..., -1])
        odds[..., : END + (step == 0)] = IMPOSSIBLE
        odds, ids = odds.topk(min(ways, odds.shape[-1]))
        # A beam that has ended goes on in one way, at no cost.
        ended = (written[..., -1:] == END).expand_as(ids)
        odds = odds.masked_fill(ended, IMPOSSIBLE)
        odds[..., 0].masked_fill_(ended[..., 0], 0)
        totals = (scores[..., None] + odds).flatten(1)
        scores, chosen = totals.topk(min(beams, totals.shape[1]))
        rows, parents = torch.arange(len(chosen), device=device)[:, None], chosen // ids.shape[-1]
        following = ids.masked_fill(ended, END).flatten(1).gather(1, chosen)
        written = torch.cat([written[rows, parents], following[..., None]], dim=-1)
        done = ((following == END) | (scores <= IMPOSSIBLE)).all(1) | (step + 1 == len(branches))
        if done.any():
            for row, found, odds in zip(open_rows[done], written[done], scores[done], strict=True):
                results[int(row)] = _ranked(found, odds, by_mean)
            going = (open_rows, written, scores, rows, parents, *cache.of_source)
            open_rows, written, scores, rows, parents, *of_source = (x[~done] for x in going)
            cache = cache._replace(of_source=of_source)
            if not len(open_rows):
                break
        cache = cache._replace(of_beam=[state[rows, parents] for state in cache.of_beam])
    return [results[row] for row in range(len(results))]


def _ranked(written: Tensor, scores: Tensor, by_mean: bool) -> list[list[int]]:
    found = [
        (score / (len(ids) + 1) if by_mean else score, ids)
        for beam, score in zip(written[:, 1:].tolist(), scores.tolist(), strict=True)
        if score > IMPOSSIBLE and (ids := [symbol for symbol in beam if symbol != END])
    ]
    return [ids for _, ids in sorted(found, reverse=True)]
