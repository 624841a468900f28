"""Learns which words make it into a subject."""

from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from ccrep_core.change.words import tokens
from ccrep_core.models.trees import Array
from ccrep_core.tasks.messages.salience import (
    PRIOR_BUCKETS,
    Salience,
    with_priors,
    word_buckets,
    word_features,
)
from ccrep_core.training.boosting import fit_trees
from ccrep_core.training.mine_messages import MessageRow

_NEGATIVES_KEPT = 0.12
_FEWEST_REPOSITORIES = 8  # A rarer word's prior would only remember its own labels.


def train_salience(rows: Sequence[MessageRow]) -> Salience:
    chance = np.random.default_rng(0)
    tallies = np.zeros((4, PRIOR_BUCKETS))  # Offered, named, edited, named when edited.
    seen_in: dict[str, Array] = {}
    samples = []
    for row in tqdm(rows, "salience"):
        features, buckets = word_features(row.brief), word_buckets(row.brief)
        said = set(tokens(row.subject))
        named = np.array([word in said for word in row.brief.precedent.words], bool)
        edited = features[:, 0] > 0
        tallies[:, buckets] += [np.ones_like(named), named, edited, named & edited]
        seen_in.setdefault(row.repository, np.zeros(PRIOR_BUCKETS, bool))[buckets] = True
        kept = named | (chance.random(len(named)) < _NEGATIVES_KEPT)
        samples.append((features[kept], buckets[kept], named[kept]))
    common = (sum(seen_in.values()) >= _FEWEST_REPOSITORIES) & (tallies[0] >= 60)
    rates = (tallies[[1, 3]] + 0.6) / (tallies[[0, 2]] + 20)
    priors = np.where(common, rates, -1).T.astype(np.float16)
    features, buckets, labels = map(np.concatenate, zip(*samples, strict=True))
    trees = fit_trees(
        with_priors(features, buckets, priors),
        labels,
        rounds=150,
        weights=np.where(labels, 1, 1 / _NEGATIVES_KEPT),
        learning_rate=0.12,
        num_leaves=63,
        max_depth=8,
    )
    return Salience(trees, priors)
