"""Subjects that are true by construction, for changes in which there is nothing to read."""

import posixpath
import re
from collections.abc import Sequence

from ccrep_core.change.align import align_lines
from ccrep_core.change.model import FileChange
from ccrep_core.change.roles import Role
from ccrep_core.history.subjects import is_release
from ccrep_core.tasks.messages.brief import Brief

_VERBS = {"added": "Add", "deleted": "Remove"}
_VERSION = re.compile(
    r"\d+\.\d+(?:\.\d+)*(?:[-.+]?(?:a|b|alpha|beta|rc|dev|pre|post|SNAPSHOT)[.\d]*\b)?"
)
_OWN_VERSION = re.compile(
    r"""(?:[\w#]+ )*(?:\w+\.)?["']?_*version_*["']?\s*[:= ]|v?\d[\w.+-]*$""", re.I
)


def trivial_subjects(brief: Brief) -> list[str]:
    """Empty for a change that has something to read."""
    files = brief.change.files
    if version := _new_version(brief):
        releases = [subject for subject, _ in brief.precedent.similar if is_release(subject)]
        as_before = [_VERSION.sub(version, s) for s in releases if len(_VERSION.findall(s)) == 1]
        return [*as_before[:4], f"Bump version to {version}"]
    if any(file.role.is_readable and file.churn for file in files):
        return []
    return [plain_summary(brief)]


def plain_summary(brief: Brief) -> str:
    """What happened to which files. It holds for any change."""
    files, count = brief.change.files, brief.files
    statuses = {file.status for file in files}
    if statuses == {"renamed"}:
        return _renaming(files, count)
    if all(file.new_mode and not file.churn and file.added is not None for file in files):
        modes = {file.new_mode for file in files}
        if modes in ({"100755"}, {"100644"}):
            return f"Make {_list(files, count)} {'non-' * (modes == {'100644'})}executable"
    verb = plainest_verb(files)
    if all(file.role == Role.SUBMODULE for file in files):
        names = _list(files, count) if count <= 2 else count
        return f"{verb} {names} submodule{'s' * (count > 1)}"
    return f"{verb} {_list(files, count)}"


def plainest_verb(files: Sequence[FileChange]) -> str:
    statuses = {file.status for file in files}
    return _VERBS.get(statuses.pop(), "Update") if len(statuses) == 1 else "Update"


def _list(files: Sequence[FileChange], count: int, *, with_folder: bool = True) -> str:
    names = " and ".join(dict.fromkeys(_printable(file.name) for file in files))
    if count == 1 or (count == 2 and len(names) <= 45):
        return names
    folder = _common_folder([file.path for file in files]) if count == len(files) else ""
    return f"{count} files" + (f" in {folder}" if folder and with_folder else "")


def _renaming(files: Sequence[FileChange], count: int) -> str:
    olds = [file.old_path or "" for file in files]
    moved = all(posixpath.basename(old) == file.name for old, file in zip(olds, files, strict=True))
    folder = _common_folder([file.path for file in files])
    if moved and (count == 1 or folder not in ("", _common_folder(olds))):
        return f"Move {_list(files, count, with_folder=False)} to {folder or 'the top folder'}"
    if count == 1:
        return _printable(f"Rename {posixpath.basename(olds[0])} to {files[0].name}")
    return f"{'Move' if moved else 'Rename'} {count} files"


def _common_folder(paths: Sequence[str]) -> str:
    return _printable(posixpath.commonpath([posixpath.dirname(p.lstrip("/")) for p in paths]))


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _new_version(brief: Brief) -> str | None:
    """The project's own new version, if nothing else changes but changelogs and lock files."""
    files = [f for f in brief.change.files if f.role not in (Role.CHANGELOG, Role.LOCK)]
    if not files or any(not file.hunks or file.churn > 10 for file in files):
        return None
    versions, is_own = set(), False
    for file in files:
        for hunk in file.hunks:
            for before, after, number in align_lines([hunk]):
                if not number:
                    continue
                old, new = (_VERSION.findall(side or "") for side in (before, after))
                if not new or _VERSION.sub("", before or "") != _VERSION.sub("", after or ""):
                    return None
                versions |= set(new) - set(old)
                is_own |= _states_own_version(file, hunk.heading + hunk.body, after or "")
    return versions.pop() if is_own and len(versions) == 1 else None


def _states_own_version(file: FileChange, surroundings: str, line: str) -> bool:
    pins_a_tool = file.path.startswith(".") or file.name.endswith((".yml", ".yaml"))
    is_bare = line[0] in "v0123456789" and not line.startswith("ver")
    if (
        pins_a_tool
        or "dependencies" in surroundings
        or (is_bare and "version" not in file.name.lower())
    ):
        return False
    return bool(_OWN_VERSION.match(line))
