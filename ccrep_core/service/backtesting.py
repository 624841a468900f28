"""Replays a repository's history, to show how well the defect risk would have done there."""

import numpy as np
from msgspec import Struct

from ccrep_core.change.git import Repository
from ccrep_core.history.cache import CommitCache
from ccrep_core.history.index import Progress
from ccrep_core.history.process import DAY
from ccrep_core.history.szz import DEFECT_DAYS
from ccrep_core.history.timeline import Timeline
from ccrep_core.inference.client import InferenceClient
from ccrep_core.models.calibration import fit_calibration
from ccrep_core.models.metrics import Bin, auc, auc_interval, calibration_error, caught, reliability
from ccrep_core.models.trees import Array
from ccrep_core.service.baseline import cache_name
from ccrep_core.service.context import settings_for
from ccrep_core.service.replay import Scored, replay
from ccrep_core.settings import Settings

_FEWEST_OF_EACH = 15
_COMMITS_A_CALIBRATION = 100
_EFFORTS = np.arange(21) / 20


class Ranking(Struct, frozen=True):
    """The curves are the share of defects caught at efforts of 0%, 5%, ... 100%."""

    auc: float
    auc_interval: tuple[float, float]
    caught_by_commits: list[float]
    caught_by_lines: list[float]

    @property
    def caught_in_a_fifth(self) -> tuple[float, float]:
        """Of the commits, and of their lines."""
        return self.caught_by_commits[4], self.caught_by_lines[4]


class Backtest(Struct, frozen=True):
    """With too little to judge by, `reason` says so and the figures are None."""

    commits: int
    labelled: int
    defective: int
    reason: str | None = None
    model: Ranking | None = None
    lines_added: Ranking | None = None
    calibration_error: float | None = None
    calibration: tuple[Bin, ...] = ()


def backtest(
    repository: Repository,
    *,
    commits: int = 10_000,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> Backtest:
    settings = settings or settings_for(repository)
    head = repository.resolve("HEAD")
    timeline = Timeline(repository, head, commits, settings.history_window, progress)
    client = InferenceClient(settings, interactive=False)
    name = cache_name(repository, settings, client.status().review_model)
    history = replay(
        timeline,
        CommitCache(repository, f"backtest-{name}", Scored),
        lambda dossiers: [assessment.logits for assessment in client.assess(dossiers)],
        4,
        progress,
    )
    rows = [outcome for outcome in history if outcome.defective is not None]
    labels = np.array([row.defective for row in rows], bool)
    counts = len(timeline.shas), len(rows), int(labels.sum())
    if min(labels.sum(), (~labels).sum()) < _FEWEST_OF_EACH:
        return Backtest(
            *counts,
            reason=f"too few fixes to judge: it takes {_FEWEST_OF_EACH} commits that needed one and"
            f" {_FEWEST_OF_EACH} that did not, each at least a year old",
        )
    times, added = np.array([(row.entry.time, row.entry.added) for row in rows]).T
    risks = np.array([row.logits.risk for row in rows])
    odds = calibrated_in_time_order(risks, labels, times, np.ones(len(rows), bool))
    return Backtest(
        *counts,
        model=ranking_of(odds, labels, added),
        lines_added=ranking_of(by_size(added), labels, added),
        calibration_error=calibration_error(odds, labels),
        calibration=reliability(odds, labels),
    )


def calibrated_in_time_order(risks: Array, labels: Array, times: Array, is_commit: Array) -> Array:
    """Each change's probability, calibrated only on commits whose labels were final by its day."""
    odds = np.zeros(len(risks))
    order = np.argsort(times, kind="stable")
    for start in range(0, len(order), _COMMITS_A_CALIBRATION):
        part = order[start : start + _COMMITS_A_CALIBRATION]
        known = is_commit & (times <= times[part[0]] - DEFECT_DAYS * DAY)
        odds[part] = fit_calibration(risks[known], labels[known])(risks[part])
    return odds


def by_size(added: Array) -> Array:
    """The baseline. It grows slower than size, so on a budget of lines the small go first."""
    return 1 + np.log1p(added)


def ranking_of(scores: Array, labels: Array, added: Array) -> Ranking:
    return Ranking(
        auc(scores, labels),
        auc_interval(scores, labels),
        caught(scores, labels, np.ones(len(labels)), _EFFORTS).tolist(),
        # With a budget of lines, what counts is the risk in each line.
        caught(scores / (added + 1), labels, added + 1, _EFFORTS).tolist(),
    )
