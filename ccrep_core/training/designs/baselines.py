"""Fits the designs that are no neural networks."""

import random
from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from ccrep_core.errors import CcrepError
from ccrep_core.tasks.designs.archive import Archive
from ccrep_core.tasks.designs.config import RetrievalDesign
from ccrep_core.tasks.designs.example import Example
from ccrep_core.tasks.designs.lapredict import Lapredict
from ccrep_core.tasks.designs.retrieval import Neighbourhood, Retrieval
from ccrep_core.tasks.messages.overlap import b_norm
from ccrep_core.training.boosting import fit_trees
from ccrep_core.training.linear import fit_logistic

_ROUNDS = 200


def fit_lapredict(train: Sequence[Example]) -> Lapredict:
    inputs = np.array([[example.added, 1] for example in train], float)
    return Lapredict(fit_logistic(inputs, np.array([example.label for example in train])))


def fit_retrieval(design: RetrievalDesign, train: Sequence[Example]) -> Retrieval:
    """The trees learn from training rows, each of which retrieves among the others."""
    if len(train) < 2:
        raise CcrepError("retrieval needs at least two rows to train on")
    neighbourhood = Neighbourhood(design, Archive.of(train))
    tables, gains = [], []
    places = random.Random(0).sample(range(len(train)), min(design.queries, len(train)))
    for place in tqdm(places, "ranker"):
        messages, features = neighbourhood.candidates(neighbourhood.archive.diffs[place], place)
        scores = np.array([b_norm(message, train[place].message) for message in messages])
        tables.append(features)
        gains.append(scores - scores.mean())
    trees = fit_trees(
        np.vstack(tables),
        np.concatenate(gains),
        _ROUNDS,
        objective="l2",
        learning_rate=0.05,
        min_data_in_leaf=min(50, len(places)),
    )
    return Retrieval(neighbourhood, trees)
