"""What is usual in one repository: the spread of its past risks, and how they turned out."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from ccrep_core.change.git import Repository
from ccrep_core.hashing import digest
from ccrep_core.history.ancestors import is_anchor, window
from ccrep_core.history.cache import CommitCache
from ccrep_core.history.entry import INDEX_NAME
from ccrep_core.history.index import Progress
from ccrep_core.history.timeline import Timeline
from ccrep_core.inference.client import InferenceClient
from ccrep_core.models.calibration import Calibration, fit_calibration, quantiles_of
from ccrep_core.service.replay import Outcome, Scored, replay
from ccrep_core.settings import Settings

_FEWEST_COMMITS = 50
_FEWEST_FIXES = 30
_COMMITS_SCORED = 3000
_COMMITS_COMPARED = 1000
_QUICK_COMMITS = 400  # So many can be scored while the user waits.


class Baseline(Struct, frozen=True):
    """Empty while the repository has too few commits to be a measure."""

    quantiles: tuple[float, ...] = ()
    calibration: Calibration = Calibration()
    fix_calibration: Calibration = Calibration()
    share_held: float | None = None


class Baselines:
    """A baseline is worked out at an anchor: the latest ancestor whose id is a multiple of 32.

    Nearby commits thus share one, and which one depends on nothing but their ancestors.
    """

    def __init__(self, repository: Repository, settings: Settings) -> None:
        self._repository, self._settings = repository, settings
        self._client = InferenceClient(settings, interactive=False)

    def at(
        self,
        ancestors: Sequence[str],
        *,
        only_if_quick: bool = False,
        progress: Progress | None = None,
    ) -> Baseline | None:
        """None if it is not known yet and would be slow to work out."""
        anchor = next(filter(is_anchor, ancestors), None)
        if anchor is None or len(ancestors) < _FEWEST_COMMITS:
            return Baseline()
        status = InferenceClient(self._settings).status()
        name = cache_name(self._repository, self._settings, status.review_model)
        baselines = CommitCache(self._repository, f"baselines-{name}", Baseline)
        if known := baselines.get([anchor]):
            return known[anchor]
        scores = CommitCache(self._repository, f"scores-{name}", Scored)
        length = min(_COMMITS_SCORED, self._settings.history_window)
        if only_if_quick:
            needed = window(self._repository, anchor, length)
            if len(needed) - len(scores.get(needed)) > _QUICK_COMMITS * status.scores_quickly:
                return None
        timeline = Timeline(
            self._repository, anchor, length, self._settings.history_window, progress
        )
        baseline = _baseline(replay(timeline, scores, self._client.score, 100, progress))
        baselines.put({anchor: baseline})
        return baseline


def cache_name(repository: Repository, settings: Settings, model: str) -> str:
    """A score depends on the model, and on how much history the commit could see."""
    depth = sorted(repository.shallow_commits())
    return digest(repr([INDEX_NAME, model, settings.history_window, depth]).encode())


def _baseline(history: Sequence[Outcome]) -> Baseline:
    if len(history) < _FEWEST_COMMITS:
        return Baseline()
    labelled = [outcome for outcome in history if outcome.defective is not None]
    fixes = [outcome for outcome in history if outcome.held is not None]
    held = np.array([fix.held for fix in fixes] if len(fixes) >= _FEWEST_FIXES else [])
    return Baseline(
        quantiles_of(np.array([outcome.logits.risk for outcome in history[:_COMMITS_COMPARED]])),
        fit_calibration(
            np.array([outcome.logits.risk for outcome in labelled]),
            np.array([outcome.defective for outcome in labelled]),
        ),
        fit_calibration(np.array([fix.logits.correctness for fix in fixes]), held),
        float(held.mean()) if len(held) else None,
    )
