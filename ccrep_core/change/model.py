"""The one shape that every source of edits is read into."""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from ccrep_core.change.roles import Role, role_of_path
from ccrep_core.errors import CcrepError
from ccrep_core.limits import MAX_DIFF_BYTES, MAX_FILES

Status = Literal["added", "modified", "deleted", "renamed"]

SUBMODULE_MODE = "160000"
HUNK_HEADER = re.compile(r"@@ -(\d{1,12})(?:,(\d{1,12}))? \+(\d{1,12})(?:,(\d{1,12}))? @@ ?(.*)")

_MINIFIED_MEAN_LINE = 1000


class Hunk(Struct, frozen=True):
    """Each line of `body` is a newline, a sign (`+`, `-` or a space), then its text."""

    old_start: int
    new_start: int
    heading: str
    body: str

    @property
    def lines(self) -> list[str]:
        # Not splitlines(): a form feed or a lone CR does not end a line in a diff.
        return self.body.split("\n")[1:]

    def count(self, sign: str) -> int:
        return self.body.count("\n" + sign)


class FileChange(Struct, frozen=True):
    """One file's edit. The counts are None for a binary file; an unreadable role has no hunks."""

    path: str
    old_path: str | None
    status: Status
    added: int | None
    removed: int | None
    role: Role
    hunks: tuple[Hunk, ...] = ()
    new_mode: str | None = None  # Only where the mode changed.

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def churn(self) -> int:
        return (self.added or 0) + (self.removed or 0)


class Change(Struct, frozen=True):
    files: tuple[FileChange, ...]

    @property
    def added(self) -> int:
        return sum(file.added or 0 for file in self.files)

    def by_importance(self) -> list[FileChange]:
        """Source before tests before generated files, and larger edits first."""
        return sorted(self.files, key=lambda file: (file.role, -file.churn, file.path))


def file_change(
    path: str,
    status: Status,
    hunks: Sequence[Hunk],
    *,
    old_path: str | None = None,
    modes: tuple[str | None, str | None] = (None, None),
    binary: bool = False,
) -> FileChange:
    """Counts a file's lines and decides its role, the same for every source of edits."""
    old_mode, new_mode = modes
    changed_mode = new_mode if old_mode and old_mode != new_mode else None
    if binary:
        return FileChange(path, old_path, status, None, None, Role.BINARY, (), changed_mode)
    added = sum(hunk.count("+") for hunk in hunks)
    removed = sum(hunk.count("-") for hunk in hunks)
    role = Role.SUBMODULE if SUBMODULE_MODE in modes else role_of_path(path)
    if role.is_readable and role not in (Role.DOC, Role.CHANGELOG) and _is_minified(hunks):
        role = Role.MINIFIED
    kept = tuple(hunks) if role.is_readable else ()
    return FileChange(path, old_path, status, added, removed, role, kept, changed_mode)


def refuse_oversized(size: int) -> None:
    if size > MAX_DIFF_BYTES:
        raise CcrepError(f"the diff is over {MAX_DIFF_BYTES >> 20} MiB; split the change")


def refuse_too_many(files: int) -> None:
    if files > MAX_FILES:
        raise CcrepError(f"the change has over {MAX_FILES:,} files; split it")


def _is_minified(hunks: Sequence[Hunk]) -> bool:
    lines = sum(hunk.count("") for hunk in hunks)
    return sum(len(hunk.body) for hunk in hunks) > _MINIFIED_MEAN_LINE * lines
