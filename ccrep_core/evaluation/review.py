"""Scores mined commits, branches and fixes with a review model, beside counting lines."""

from collections.abc import Mapping, Sequence

import numpy as np
from tqdm import tqdm

from ccrep_core.errors import CcrepError
from ccrep_core.models.metrics import calibration_error, interval, mean_auc
from ccrep_core.models.trees import Array, sigmoid
from ccrep_core.service.backtesting import by_size, calibrated_in_time_order, ranking_of
from ccrep_core.tasks.review.heads import Features
from ccrep_core.tasks.review.reviewer import Reviewer
from ccrep_core.training.mine_reviews import ReviewRow

_BATCH = 32
_FEWEST_OF_EACH = 5


def evaluate_review(reviewer: Reviewer, rows: Sequence[ReviewRow]) -> dict[str, object]:
    heads, features = reviewer.heads, Features([row.dossier for row in rows])
    assessments = [
        assessment
        for start in tqdm(range(0, len(rows), _BATCH), "reviewing")
        for assessment in reviewer.assess(features.dossiers[start : start + _BATCH])
    ]
    projects, times, is_branch, added, size = (
        np.array(column)
        for column in zip(
            *((r.repository, r.time, r.is_branch, *_lines(r)) for r in rows), strict=True
        )
    )
    defective, held = np.array([(row.defective, row.held) for row in rows], float).T
    risks, odds = np.array([a.logits.risk for a in assessments]), np.zeros(len(rows))
    known = ~np.isnan(defective)
    for project in np.unique(projects):
        own = known & (projects == project)
        odds[own] = calibrated_in_time_order(
            risks[own], defective[own], times[own], ~is_branch[own]
        )
    correctness = sigmoid(np.array([a.logits.correctness for a in assessments]))
    risk = {"model": risks, "without_ccrep": heads.risk_logits(features), "lines_added": added}
    holding = {
        "model": correctness,
        "without_ccrep": sigmoid(heads.holding(features)),
        "patch_size": -size,
    }
    commits, ranges = known & ~is_branch, known & (features.commits > 1)
    return {
        "commits": _compare(risk, odds, defective, projects, commits)
        | {"caught": _caught(odds, added, defective, projects, commits)},
        "ranges": _compare(risk, odds, defective, projects, ranges),
        "fixes": _compare(holding, correctness, held, projects, ~np.isnan(held)),
    }


def _lines(row: ReviewRow) -> tuple[int, int]:
    shape = row.dossier.shape
    return shape.added, shape.added + shape.removed


def _compare(
    systems: Mapping[str, Array], odds: Array, labels: Array, projects: Array, chosen: Array
) -> dict[str, object]:
    """The first system is the model and the last its baseline. AUCs are means over projects."""
    names = _judgeable(labels, projects, chosen)
    figures: dict[str, object] = {"rows": int(chosen.sum()), "projects_judged": len(names)}
    if not names:
        return figures
    rows = np.flatnonzero(chosen & np.isin(projects, names))
    groups = np.searchsorted(names, projects[rows])
    aucs = {name: mean_auc(scores[rows], labels[rows], groups) for name, scores in systems.items()}
    strata, everything = 2 * groups + labels[rows], np.arange(len(rows))
    model, *_, baseline = aucs.values()
    gain = interval(lambda sample: model(sample) - baseline(sample), strata)
    return figures | {
        "auc": {name: measure(everything) for name, measure in aucs.items()},
        "auc_interval": interval(model, strata),
        "gain_interval": gain,
        "calibration_error": calibration_error(odds[chosen], labels[chosen]),
        "mean_calibration_error": float(
            np.mean(
                [calibration_error(odds[p], labels[p]) for p in _parts(names, projects, chosen)]
            )
        ),
    }


def _caught(
    odds: Array, added: Array, labels: Array, projects: Array, chosen: Array
) -> dict[str, object]:
    """The share of defects in the riskiest fifth of the commits, and of their lines."""
    parts = _parts(_judgeable(labels, projects, chosen), projects, chosen)
    if not parts:
        raise CcrepError("those rows hold too few fixes to judge by; mine longer histories")
    figures: dict[str, object] = {}
    for name, scores in (("model", odds), ("lines_added", by_size(added))):
        rankings = [ranking_of(scores[part], labels[part], added[part]) for part in parts]
        commits, lines = 100 * np.mean([r.caught_in_a_fifth for r in rankings], axis=0)
        figures[name] = {"in_20%_of_commits": float(commits), "in_20%_of_lines": float(lines)}
    return figures


def _judgeable(labels: Array, projects: Array, chosen: Array) -> list[str]:
    return [
        name
        for name in np.unique(projects)
        if min(np.sum(labels[chosen & (projects == name)] == x) for x in (0, 1)) >= _FEWEST_OF_EACH
    ]


def _parts(names: Sequence[str], projects: Array, chosen: Array) -> list[Array]:
    return [chosen & (projects == name) for name in names]
