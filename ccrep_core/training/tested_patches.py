"""Patches that a test suite has judged, such as those of `swe_agents`."""

from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from ccrep_core.change.model import Change
from ccrep_core.change.patch import parse_patch
from ccrep_core.change.roles import Role
from ccrep_core.errors import CcrepError
from ccrep_core.history.past import Past
from ccrep_core.tasks.review.dossier import Dossier, dossier_of, edits_existing_source
from ccrep_core.training.rows import read_rows


class _PatchRow(Struct):
    bug: str
    correct: bool
    diff: str
    project: str = ""


class _IssueRow(Struct):
    bug: str
    text: str


class JudgedPatch(Struct, frozen=True):
    bug: str
    correct: bool
    dossier: Dossier


def read_patches(
    patches: Path, issues: Path | None, *, without: Collection[str] = ()
) -> list[JudgedPatch]:
    """`without` names projects to leave out."""
    texts = {row.bug: row.text for row in read_rows(issues, _IssueRow)} if issues else {}
    judged = []
    for row in read_rows(patches, _PatchRow):
        # The scripts and tests that a tool leaves behind tell the tool, not whether it was right.
        files = parse_patch(row.diff).files
        change = Change(tuple(f for f in files if f.role == Role.SOURCE and f.status != "added"))
        if row.project not in without and edits_existing_source(change):
            dossier = dossier_of(change, texts.get(row.bug, ""), "", Past([]))
            judged.append(JudgedPatch(row.bug, row.correct, dossier))
    if not judged:
        raise CcrepError(f"{patches} has no patch that edits existing source code")
    return judged
