"""Draws many subjects at once. Draws that agree so far share a branch, and so share its cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ccrep_core.models.trees import Array
from ccrep_core.tasks.messages.spelling import Spelling
from ccrep_core.tasks.messages.tree import Node, TokenTree, odds_after

_MAX_TOKENS = 28
_LEAST_SHARE = 0.02  # Of the likeliest token's probability.
_LEAST_END_ODDS = np.log(0.04)


@dataclass(frozen=True)
class Draft:
    """A finished subject, with the log-probability of each token and of its end.

    `draws` is 0 for one that no draw chose, though the model could well have stopped there.
    """

    tokens: tuple[int, ...]
    odds: tuple[float, ...]
    draws: int


@dataclass(frozen=True)
class _Branch:
    tokens: tuple[int, ...]
    odds: tuple[float, ...]
    draws: int
    starts: tuple[str, ...]
    is_greedy: bool


def draw(
    tree: TokenTree,
    root: Node,
    spelling: Spelling,
    starts: Sequence[str],
    *,
    draws: int,
    temperature: float,
    seed: int,
) -> list[Draft]:
    """Each draft begins with one of `starts`, if there are any. One draw is the greedy one."""
    chance = np.random.default_rng(seed)
    branches = [(_Branch((), (), draws, tuple(map(spelling.spell, starts)), True), root)]
    drafts = []
    for step in range(_MAX_TOKENS + 1):
        growing = []
        for branch, node in branches:
            odds = odds_after(node)
            choices = dict(_choices(branch, odds, spelling, temperature, chance))
            greedy = next(iter(choices), None) if branch.is_greedy else None
            ended = choices.pop(spelling.newline, 0)
            end_odds = float(odds[spelling.newline])
            if not branch.starts and (ended or end_odds > _LEAST_END_ODDS):
                drafts.append(Draft(branch.tokens, (*branch.odds, end_odds), ended))
            for token, count in choices.items():
                child = _Branch(
                    (*branch.tokens, token),
                    (*branch.odds, float(odds[token])),
                    count,
                    spelling.remaining(branch.starts, token),
                    token == greedy,
                )
                growing.append((child, node))
        # The last straggler or two would cost as much a step as all the others did together.
        if step == _MAX_TOKENS or sum(child.draws for child, _ in growing) <= draws // 10:
            break
        nodes = tree.extend([(node, child.tokens[-1:]) for child, node in growing])
        branches = [(child, node) for (child, _), node in zip(growing, nodes, strict=True)]
    return drafts


def _choices(
    branch: _Branch,
    odds: Array,
    spelling: Spelling,
    temperature: float,
    chance: np.random.Generator,
) -> Iterator[tuple[int, int]]:
    """Splits a branch's draws among next tokens, likeliest first, as evenly as chance allows."""
    if branch.starts:
        tokens = spelling.allowed(branch.starts)
    else:
        tokens = np.flatnonzero(odds > odds.max() + np.log(_LEAST_SHARE))
        tokens = tokens[spelling.writable[tokens] | (tokens == spelling.newline)]
    if not len(tokens):
        return
    tokens = tokens[np.argsort(-odds[tokens], kind="stable")]
    weights = np.exp((odds[tokens] - odds[tokens[0]]) / temperature).astype(np.float64)
    random_draws = branch.draws - branch.is_greedy
    points = (np.arange(random_draws) + chance.random()) / max(random_draws, 1)
    picked = np.searchsorted(weights.cumsum()[:-1] / weights.sum(), points)
    counts = np.bincount(picked, minlength=1)
    counts[0] += branch.is_greedy
    for place in np.flatnonzero(counts):
        yield int(tokens[place]), int(counts[place])
