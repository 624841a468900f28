"""Reviews a change: its defect risk and its patch correctness."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ccrep_core.change.model import Change
from ccrep_core.change.sources import EmptyChangeError, Source
from ccrep_core.errors import CcrepError
from ccrep_core.inference.client import InferenceClient
from ccrep_core.models.calibration import percentile_of
from ccrep_core.service.baseline import Baseline, Baselines
from ccrep_core.service.context import context_of, finish_in_background
from ccrep_core.service.reasons import reasons_for
from ccrep_core.service.results import (
    Among,
    DefectRisk,
    Hotspot,
    PatchCorrectness,
    Review,
    summarize_files,
)
from ccrep_core.settings import Band, Settings
from ccrep_core.tasks.review.dossier import Dossier, dossier_of, edits_existing_source
from ccrep_core.tasks.review.request import Assessment

# The least percentile and probability of each band. The second keeps a repository in which
# nothing is risky from calling a tenth of its changes high.
_BANDS: list[tuple[Band, int, float]] = [("high", 90, 0.02), ("medium", 60, 0.01), ("low", 0, 0)]
_HOTSPOTS = 5


def review(
    source: Source,
    *,
    message: str | None = None,
    settings: Settings | None = None,
    wait: bool = False,
) -> Review:
    """`message` describes the change; by default its own commit message does.

    With `wait`, the history is made complete first, however long that takes.
    """
    context = context_of(source, settings, wait=wait)
    source = _without_paths(source, context.settings.ignore_paths)
    description = source.message if message is None else message
    dossier = dossier_of(source.change, description, source.author, context.past, source.commits)
    (assessment,) = InferenceClient(context.settings).assess([dossier])
    baseline = Baseline() if context.past.complete else None
    if source.repository and baseline is not None:
        baseline = Baselines(source.repository, context.settings).at(
            context.window, only_if_quick=not wait
        )
    if baseline is None:
        finish_in_background(source, context.settings, "review")
    return Review(
        reviewed=source.label,
        defect_risk=_defect_risk(dossier, assessment, baseline or Baseline()),
        patch_correctness=_correctness(source.change, assessment, baseline or Baseline()),
        files=summarize_files(source.change),
        history="partial" if baseline is None else "complete",
    )


def _without_paths(source: Source, patterns: Sequence[str]) -> Source:
    if not patterns:
        return source
    from pathspec import GitIgnoreSpec

    try:
        ignored = GitIgnoreSpec.from_lines(patterns)
    except ValueError as error:
        raise CcrepError(f"`ignore_paths` has a bad pattern: {error}") from None
    files = tuple(file for file in source.change.files if not ignored.match_file(file.path))
    if not files:
        raise EmptyChangeError("every changed file is in `ignore_paths`; there is nothing to score")
    return replace(source, change=Change(files))


def _correctness(change: Change, assessment: Assessment, baseline: Baseline) -> PatchCorrectness:
    held = baseline.share_held
    usual = round(assessment.usual_correctness if held is None else held, 4)
    among: Among = "training set" if held is None else "repository"
    if not edits_existing_source(change):
        return PatchCorrectness(None, "no existing source code is edited", usual, among)
    probability = float(baseline.fix_calibration(assessment.logits.correctness))
    return PatchCorrectness(round(probability, 4), None, usual, among)


def _defect_risk(dossier: Dossier, assessment: Assessment, baseline: Baseline) -> DefectRisk:
    probability = float(baseline.calibration(assessment.logits.risk))
    # Beside single commits, most branches would look risky merely for being branches.
    is_local = bool(baseline.quantiles) and dossier.commits <= 1
    percentile = (
        percentile_of(assessment.logits.risk, baseline.quantiles)
        if is_local
        else assessment.percentile
    )
    past = baseline.calibration(np.array(baseline.quantiles))
    band = next(
        name for name, place, least in _BANDS if percentile >= place and probability >= least
    )
    riskiest = sorted(zip(dossier.hunks, assessment.hunks, strict=True), key=lambda pair: -pair[1])
    return DefectRisk(
        probability=round(probability, 4),
        band=band,
        percentile=percentile,
        reasons=reasons_for(dossier, assessment.contributions, band),
        hotspots=[
            # A hunk cannot be likelier to need a fix than the change that holds it.
            Hotspot(hunk.path, hunk.first_line, hunk.last_line, round(min(odds, probability), 4))
            for hunk, odds in riskiest[:_HOTSPOTS]
            if hunk.written
        ],
        among="repository" if is_local else "training set",
        usual=round(float(past.mean()), 4) if len(past) else None,
    )
