"""The size and make-up of a change, and of each of its hunks, as numbers."""

import math
import re
from collections import Counter

from msgspec import Struct

from ccrep_core.change.model import Change, FileChange, Hunk
from ccrep_core.change.roles import Role
from ccrep_core.change.syntax import code_lines

# These match lines whose whitespace is gone.
_BRANCH = re.compile(
    r"^\}?(?:if|el(?:se|s?if)|for|while|switch|case|match|when|unless)|&&|\|\|", re.M
)
_ERRORS = re.compile(
    r"^\}?(?:try|catch|except|rescue|finally|raise|throw|defer)|err!=nil|Err\(", re.M
)
_CONCURRENCY = re.compile(
    r"[mM]utex|[^bBcC]lock\(|Lock|[aA]tomic|[tT]hread|synchronized|await|gofunc|volatile"
)
_INDENT = re.compile(r"\n\+([ \t]{0,80})\S")


class HunkShape(Struct, frozen=True):
    """`written` and `dropped` are lines of source code, less those that only moved."""

    path: str
    first_line: int
    last_line: int
    in_new_file: bool
    added: int
    written: int
    dropped: int
    branches: int
    error_handling: int
    concurrency: int
    depth: float
    line_length: float


class Shape(Struct, frozen=True):
    added: int
    removed: int
    files: int
    folders: int
    spread: float  # Entropy, in bits, of the edited lines over the files.
    source_files: int
    new_source_files: int
    source_added: int
    source_hunks: int
    written: int
    written_in_old_files: int
    dropped: int
    branches: int
    error_handling: int
    concurrency: int
    depth: float
    test_added: int
    test_removed: int
    doc_added: int
    config_added: int
    has_changelog: bool


def source_edits(change: Change) -> list[tuple[FileChange, Hunk, list[str], list[str]]]:
    """Each hunk of source code, with its added and its removed code lines."""
    return [
        (file, hunk, code_lines(hunk.body, "+"), code_lines(hunk.body, "-"))
        for file in change.files
        if file.role == Role.SOURCE
        for hunk in file.hunks
    ]


def measure(change: Change) -> tuple[Shape, list[HunkShape]]:
    edits = source_edits(change)
    moved = {line for *_, added, _ in edits for line in added}.intersection(
        line for *_, removed in edits for line in removed
    )
    hunks = [
        _measure_hunk(file, hunk, *([line for line in side if line not in moved] for side in sides))
        for file, hunk, *sides in edits
    ]
    added_by_role: Counter[Role] = Counter()
    for file in change.files:
        added_by_role[file.role] += file.added or 0
    sources = [file for file in change.files if file.role == Role.SOURCE]
    churns = [file.churn for file in change.files if file.churn]
    churn, written = sum(churns), sum(hunk.written for hunk in hunks)
    shape = Shape(
        added=change.added,
        removed=churn - change.added,
        files=len(change.files),
        folders=len({file.path.rpartition("/")[0] for file in change.files}),
        spread=sum(part / churn * math.log2(churn / part) for part in churns),
        source_files=len(sources),
        new_source_files=sum(file.status == "added" for file in sources),
        source_added=added_by_role[Role.SOURCE],
        source_hunks=len(hunks),
        written=written,
        written_in_old_files=sum(hunk.written for hunk in hunks if not hunk.in_new_file),
        dropped=sum(hunk.dropped for hunk in hunks),
        branches=sum(hunk.branches for hunk in hunks),
        error_handling=sum(hunk.error_handling for hunk in hunks),
        concurrency=sum(hunk.concurrency for hunk in hunks),
        depth=sum(hunk.depth * hunk.written for hunk in hunks) / max(written, 1),
        test_added=added_by_role[Role.TEST],
        test_removed=sum(file.removed or 0 for file in change.files if file.role == Role.TEST),
        doc_added=added_by_role[Role.DOC],
        config_added=added_by_role[Role.CONFIG],
        has_changelog=Role.CHANGELOG in added_by_role,
    )
    return shape, hunks


def _measure_hunk(
    file: FileChange, hunk: Hunk, written: list[str], dropped: list[str]
) -> HunkShape:
    code = "\n".join(written)
    indents = [len(indent.expandtabs(4)) for indent in _INDENT.findall(hunk.body)]
    signs = "".join(line[0] for line in hunk.lines)
    before_edits = len(signs) - len(signs.lstrip(" "))
    first_line = max(hunk.new_start + before_edits, 1)
    return HunkShape(
        path=file.path,
        first_line=first_line,
        last_line=first_line + max(len(signs.strip(" ").replace("-", "")) - 1, 0),
        in_new_file=file.status == "added",
        added=signs.count("+"),
        written=len(written),
        dropped=len(dropped),
        branches=len(_BRANCH.findall(code)),
        error_handling=len(_ERRORS.findall(code)),
        concurrency=len(_CONCURRENCY.findall(code)),
        depth=sum(indents) / max(len(indents), 1),
        line_length=len(code) / max(len(written), 1),
    )
