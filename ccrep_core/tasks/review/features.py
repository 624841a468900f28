"""The numbers that the review models' trees read, by name."""

import math
import re

import numpy as np
from msgspec.structs import asdict, astuple

from ccrep_core.change.shape import HunkShape
from ccrep_core.change.words import words
from ccrep_core.history.process import FileRecord
from ccrep_core.history.subjects import claims_fix
from ccrep_core.models.trees import Array
from ccrep_core.tasks.review.dossier import Dossier

_MESSAGE_KINDS = {
    name: re.compile(pattern, re.IGNORECASE)
    for name, pattern in {
        "says_feature": r"\b(feat|add(s|ed)?|implement\w*|introduce\w*|support|allow)\b",
        "says_tidying": r"\b(refactor\w*|clean\w*|simplif\w*|rename\w*|move\w*|style|chore|lint)\b",
        "says_prose": r"\b(typos?|docs?|comments?|tests?|warnings?|format\w*)\b",
        "says_speed": r"\b(perf\w*|optimi[sz]\w*|fast\w*|speed\w*|cach\w*)\b",
        "says_revert": r"^revert",
    }.items()
}


def size_of(dossier: Dossier) -> Array:
    """The baseline that the trees only correct: more lines hold more faults."""
    return np.array([math.log1p(dossier.shape.added), math.log1p(dossier.shape.written), 1])


def change_features(dossier: Dossier) -> dict[str, float]:
    shape, process = dossier.shape, dossier.process
    subject = dossier.description.partition("\n")[0]
    features: dict[str, float] = asdict(shape) | asdict(process)
    del features["files"]  # The process's records of files, which are summed up below.
    return features | {
        "files": shape.files,
        "branch_share": shape.branches / (shape.written + 1),
        "test_share": shape.test_added / (shape.source_added + 1),
        "written_share": shape.written / (shape.added + 1),
        "dropped_share": shape.dropped / (shape.written + 1),
        **_file_features(dossier),
        "description_length": len(dossier.description),
        "says_fix": claims_fix(dossier.description),
        **{name: bool(pattern.search(subject)) for name, pattern in _MESSAGE_KINDS.items()},
    }


def hunk_features(dossier: Dossier, hunk: HunkShape) -> list[float]:
    record = dossier.process.files.get(hunk.path, FileRecord())
    in_file = sum(other.written for other in dossier.hunks if other.path == hunk.path)
    return [
        *astuple(hunk)[3:],
        *astuple(record),
        hunk.first_line,
        in_file,
        dossier.shape.written,
        dossier.shape.source_hunks,
        dossier.process.recent_fix_share,
    ]


def fit_features(dossier: Dossier) -> dict[str, float]:
    """How well a patch answers its description, and how much of it there is."""
    hunks = [hunk for file in dossier.change.files for hunk in file.hunks]
    lines = [line for hunk in hunks for line in hunk.lines]
    added, removed = (words(" ".join(x for x in lines if x[0] == sign)) for sign in "+-")
    described = words(dossier.description)
    quoted = "".join(dossier.description.split())

    def share_described(found: set[str]) -> float:
        return len(found & described) / (len(found) + 1)

    def share_quoted(sign: str) -> float:
        code = ["".join(line[1:].split()) for line in lines if line[0] == sign and len(line) > 12]
        return sum(line in quoted for line in code) / (len(code) + 1)

    shape = dossier.shape
    return {
        "written": math.log1p(shape.written),
        "dropped": math.log1p(shape.dropped),
        "hunks": math.log1p(shape.source_hunks),
        "files": math.log1p(shape.source_files),
        "branches": math.log1p(shape.branches),
        "new_words": math.log1p(len(added - removed)),
        "added_described": share_described(added - removed),
        "removed_described": share_described(removed),
        "place_described": share_described(words(" ".join(hunk.heading for hunk in hunks))),
        "file_described": share_described(words(dossier.change.files[0].name)),
        "added_quoted": share_quoted("+"),
        "removed_quoted": share_quoted("-"),
    }


def _file_features(dossier: Dossier) -> dict[str, float]:
    """Each file's record counts by how much code the change writes in it."""
    process = dossier.process
    weights = dict.fromkeys(process.files, 0.5)
    for hunk in dossier.hunks:
        if hunk.path in weights:
            weights[hunk.path] += hunk.written
    records = np.array([astuple(record) for record in process.files.values() or [FileRecord()]])
    means = np.expm1(np.average(np.log1p(records), axis=0, weights=[*weights.values()] or None))
    mean = dict(zip(FileRecord.__struct_fields__, means.tolist(), strict=True))
    usual = process.recent_fix_share
    return {
        **{f"file_{name}": value for name, value in mean.items()},
        "file_most_fixes": max((r.fixes_in_year for r in process.files.values()), default=0),
        "file_fix_share": (mean["fixes"] + 3 * usual) / (mean["commits"] + 3),
        "file_share_of_fixes": mean["fixes_in_year"] / (process.fixes_in_year + 5),
        "file_folder_fix_share": (mean["folder_fixes_in_year"] + 5 * usual)
        / (mean["folder_commits_in_year"] + 5),
        "own_file_share": mean["own_commits"] / (mean["commits"] + 1),
    }
