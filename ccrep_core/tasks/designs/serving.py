"""Trained designs at work in place of the shipped models."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ccrep_core.change.model import Change
from ccrep_core.errors import CcrepError
from ccrep_core.models.calibration import percentile_of
from ccrep_core.models.engine import Engine
from ccrep_core.models.saved import read_arrays
from ccrep_core.tasks.designs.config import CCRepDesign, Task, read_design
from ccrep_core.tasks.designs.example import Example
from ccrep_core.tasks.designs.loading import System, load_system
from ccrep_core.tasks.messages.brief import Brief
from ccrep_core.tasks.review.dossier import Dossier
from ccrep_core.tasks.review.request import Assessment, Logits
from ccrep_core.tasks.review.reviewer import Reviewer

SETTING_FOR = {"messages": "message_model", "defects": "defect_model", "patches": "patch_model"}


class Author:
    def __init__(self, folder: Path, engine: Engine) -> None:
        self._system = _system_for("messages", folder, engine)

    def __call__(self, brief: Brief) -> list[str]:
        (messages,) = self._system.predict([Example(brief.change, brief.change.added)])
        return [message for message in messages if message and message.isprintable()]


class Scorer:
    def __init__(self, task: Task, folder: Path, engine: Engine) -> None:
        self._system, usual = _system_for(task, folder, engine), read_arrays(folder, "usual")
        self.quantiles, self.share = usual["quantiles"], float(usual["share"])

    def __call__(self, dossiers: Sequence[Dossier]) -> list[float]:
        return self._system.predict(
            [Example(d.change, d.shape.added, d.description) for d in dossiers]
        )


class Panel:
    """A reviewer, with a design's score in place of its own wherever there is a design."""

    def __init__(self, reviewer: Reviewer, defects: Scorer | None, patches: Scorer | None) -> None:
        self._reviewer, self._defects, self._patches = reviewer, defects, patches

    def score(self, dossiers: Sequence[Dossier]) -> list[Logits]:
        return self._overruled(self._reviewer.score(dossiers), dossiers)

    def assess(self, dossiers: Sequence[Dossier]) -> list[Assessment]:
        found = self._reviewer.assess(dossiers)
        logits = self._overruled([one.logits for one in found], dossiers)
        return [*map(self._restated, found, logits)]

    def _overruled(self, logits: list[Logits], dossiers: Sequence[Dossier]) -> list[Logits]:
        for name, scorer in (("risk", self._defects), ("correctness", self._patches)):
            if scorer:
                scored = zip(logits, scorer(dossiers), strict=True)
                logits = [replace(own, **{name: score}) for own, score in scored]
        return logits

    def _restated(self, assessment: Assessment, logits: Logits) -> Assessment:
        if self._defects:  # The reviewer's reasons explain a score that is no longer given.
            percentile = percentile_of(logits.risk, self._defects.quantiles)
            assessment = replace(assessment, percentile=percentile, contributions={})
        if self._patches:
            assessment = replace(assessment, usual_correctness=self._patches.share)
        return replace(assessment, logits=logits)


class Embedder:
    def __init__(self, folder: Path, engine: Engine) -> None:
        design = read_design(folder)
        if not isinstance(design, CCRepDesign) or design.variant == "none":
            raise CcrepError(f"{folder} has no query back, so no vector; change `vector_model`")
        network: Any = load_system(folder, engine)
        self._reader = network.reader.requires_grad_(False)

    def __call__(self, changes: Sequence[Change]) -> list[list[float]]:
        return self._reader([*map(self._reader.tokenize, changes)]).vector.tolist()


def _system_for(task: Task, folder: Path, engine: Engine) -> System:
    if (own := read_design(folder).task) != task:
        raise CcrepError(f"{folder} is not for {task}; name it in `{SETTING_FOR[own]}` instead")
    return load_system(folder, engine)
