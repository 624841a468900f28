"""The language model's cache as a tree of tokens, each of which sees only its ancestors."""

import json
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ccrep_core.models.engine import Engine, Run
from ccrep_core.models.trees import Array

_HIDDEN = -1e4
_GROWTH = 96


@dataclass(frozen=True)
class Node:
    """A place in the tree: the cache slots that lead to it, and the odds of the next token."""

    slots: tuple[int, ...] = ()
    next_odds: Array | None = None  # [V], as logarithms


class TokenTree:
    def __init__(self, engine: Engine, run: Run, backbone: Path) -> None:
        self._engine, self._run = engine, run
        config = json.loads((backbone / "config.json").read_bytes())
        self.start_token: int = config["bos_token_id"]
        size = config["hidden_size"] // config["num_attention_heads"]
        self._shape = 2 * config["num_hidden_layers"], config["num_key_value_heads"], size
        self._cache = engine.zeros((*self._shape[:2], 2, size))  # [2 * layers, G, slots, D]
        self._used = 0

    def fork(self) -> "TokenTree":
        """A tree with this one's tokens, to grow while this one is left as it is.

        Forks share the free slots, so each ends the use of the one before.
        """
        return copy(self)

    def extend(self, branches: Sequence[tuple[Node, Sequence[int]]]) -> list[Node]:
        """Adds a run of tokens below each node, all in one call, and returns the runs' ends."""
        ends = np.cumsum([len(tokens) for _, tokens in branches])
        odds = self._step(branches, ends - 1)
        return [
            Node((*parent.slots, *range(end - len(tokens), end)), row)
            for (parent, tokens), end, row in zip(
                branches, (ends + self._used - ends[-1]).tolist(), odds, strict=True
            )
        ]

    def score(self, branches: Sequence[tuple[Node, Sequence[int]]]) -> list[Array]:
        """The log-probability of each token of each run, from its second on."""
        fed = [(parent, tokens[:-1]) for parent, tokens in branches]
        lengths = [len(tokens) for _, tokens in fed]
        targets = np.concatenate([tokens[1:] for _, tokens in branches])
        places = np.arange(len(targets))
        return np.split(self._step(fed, places)[places, targets], np.cumsum(lengths)[:-1])

    def _step(self, branches: Sequence[tuple[Node, Sequence[int]]], wanted: Array) -> Array:
        ids = np.concatenate([tokens for _, tokens in branches]).astype(np.int64)
        capacity = self._cache.shape[2]
        fixed = self._engine.fixed_step
        size = max(len(ids), fixed.tokens if fixed else 0)
        mask = np.full((size, capacity + size), _HIDDEN, np.float32)
        positions, start = [], 0
        for parent, tokens in branches:
            end = start + len(tokens)
            mask[start:end, list(parent.slots)] = 0
            own = mask[start:end, capacity + start : capacity + end]
            own[np.tri(len(tokens), dtype=bool)] = 0
            positions.append(len(parent.slots) + np.arange(len(tokens)))
            start = end
        inputs = [ids, np.concatenate(positions), wanted]
        if fixed and size == fixed.tokens:
            inputs = [np.pad(array, (0, size - len(array))) for array in inputs]
        odds, produced = self._run(*inputs[:2], mask, inputs[2], *self._cache[:, None])
        if self._used + len(ids) > capacity:
            self._reserve(self._used + len(ids) + _GROWTH)
        self._cache[:, :, self._used : self._used + len(ids)] = produced[:, :, : len(ids)]
        self._used += len(ids)
        return self._engine.to_numpy(odds[: len(wanted)])

    def _reserve(self, slots: int) -> None:
        slots = max(slots, self._engine.fixed_step.slots if self._engine.fixed_step else 0)
        larger = self._engine.zeros((*self._shape[:2], slots, self._shape[2]))
        larger[:, :, : self._used] = self._cache[:, :, : self._used]
        self._cache = larger


def odds_after(node: Node) -> Array:
    assert node.next_odds is not None
    return node.next_odds
