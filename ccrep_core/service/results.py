"""What `suggest` and `review` return. `--json` prints these as they are."""

from typing import Literal

from msgspec import Struct

from ccrep_core.change.model import Change, Status
from ccrep_core.settings import Band
from ccrep_core.tasks.messages.request import Suggestion

Among = Literal["repository", "training set"]
History = Literal["complete", "partial"]


class FileSummary(Struct, frozen=True):
    path: str
    old_path: str | None
    status: Status
    added: int | None
    removed: int | None


class Suggestions(Struct, frozen=True):
    suggestions: list[Suggestion]
    files: list[FileSummary]
    history: History


class Hotspot(Struct, frozen=True):
    """A hunk, by its lines in the new file, and the chance that it will need a fix."""

    path: str
    first_line: int
    last_line: int
    probability: float


class DefectRisk(Struct, frozen=True):
    """`among` says what the percentile is of; `usual` is a commit's mean in this repository."""

    probability: float
    band: Band
    percentile: int
    reasons: list[str]
    hotspots: list[Hotspot]
    among: Among
    usual: float | None


class PatchCorrectness(Struct, frozen=True):
    """`reason` says why there is no probability. `usual` is the share of fixes that hold."""

    probability: float | None
    reason: str | None
    usual: float
    among: Among


class Review(Struct, frozen=True):
    reviewed: str
    defect_risk: DefectRisk
    patch_correctness: PatchCorrectness
    files: list[FileSummary]
    history: History


def summarize_files(change: Change) -> list[FileSummary]:
    return [FileSummary(f.path, f.old_path, f.status, f.added, f.removed) for f in change.files]
