"""Fits boosted trees with LightGBM and keeps them as arrays."""

from typing import Any

import lightgbm
import numpy as np

from ccrep_core.models.trees import Array, Trees

_DEFAULTS = {
    "objective": "binary",
    "learning_rate": 0.08,
    "num_leaves": 31,
    "max_depth": 7,
    "min_data_in_leaf": 100,
    "feature_fraction": 0.7,
    "lambda_l2": 10,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}


def fit_trees(
    rows: Array,
    labels: Array,
    rounds: int,
    *,
    weights: Array | None = None,
    offsets: Array | None = None,
    **settings: Any,
) -> Trees:
    """With `offsets`, the trees learn a correction to them."""
    data = lightgbm.Dataset(rows.astype(np.float32), labels, weight=weights, init_score=offsets)
    return trees_of(lightgbm.train(_DEFAULTS | settings, data, rounds))


def trees_of(booster: lightgbm.Booster) -> Trees:
    nodes: list[tuple[int, float, tuple[int, int], float]] = []

    def add(node: dict[str, Any]) -> int:
        if "leaf_value" in node:
            nodes.append((0, 0.0, (len(nodes), len(nodes)), node["leaf_value"]))
        else:
            children = add(node["left_child"]), add(node["right_child"])
            nodes.append(
                (node["split_feature"], node["threshold"], children, node["internal_value"])
            )
        return len(nodes) - 1

    roots = [add(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    feature, threshold, children, value = zip(*nodes, strict=True)
    return Trees(
        np.array(roots, np.int32),
        np.array(feature, np.int32),
        np.array(threshold, np.float64),
        np.array(children, np.int32),
        np.array(value, np.float32),
    )
