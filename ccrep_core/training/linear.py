"""Linear models as one weight vector over inputs whose last column is 1."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from ccrep_core.models.trees import Array


def fit_logistic(
    inputs: Array,
    labels: Array,
    *,
    weights: Array | None = None,
    freedom: Array | float = 1.0,
) -> Array:
    """`freedom` is the prior deviation of each standardized input's weight."""
    centre = inputs[:, :-1].mean(axis=0)
    scale = freedom / (inputs[:, :-1].std(axis=0) + 1e-6)
    weights = None if weights is None else weights / weights.mean()
    model = LogisticRegression(max_iter=1000).fit(
        (inputs[:, :-1] - centre) * scale, labels, weights
    )
    slopes = model.coef_[0] * scale
    return np.append(slopes, model.intercept_[0] - slopes @ centre)


def out_of_fold(
    inputs: Array, labels: Array, groups: Array, freedom: Array | float, seed: int = 0
) -> Array:
    """Each row's logit from a model that saw no row of its group."""
    logits = np.zeros(len(labels))
    folds = GroupKFold(min(5, len(set(groups))), shuffle=True, random_state=seed)
    for seen, unseen in folds.split(inputs, labels, groups):
        logits[unseen] = inputs[unseen] @ fit_logistic(inputs[seen], labels[seen], freedom=freedom)
    return logits
