"""A message body: what changed in each area. It is read off the diff, so it can invent nothing."""

import textwrap
from collections.abc import Iterable, Sequence

from ccrep_core.change.model import Change, FileChange, Hunk
from ccrep_core.change.roles import Role
from ccrep_core.change.secrets import BLANK, redact
from ccrep_core.change.syntax import defined_name, is_comment

_WIDTH = 72
_MAX_AREAS = 6
_MAX_NAMES = 3
_LINES_READ = 2000
_VERBS = {"added": "add", "deleted": "remove", "renamed": "rename", "modified": "update"}
_AREAS = {
    Role.TEST: "tests",
    Role.DOC: "docs",
    Role.CHANGELOG: "docs",
    Role.CONFIG: "configuration",
    Role.LOCK: "lock files",
    Role.SUBMODULE: "submodules",
}


def body_of(change: Change) -> str:
    """Empty for a change to one area, which the subject covers."""
    files = change.by_importance()
    many_sources = sum(file.role == Role.SOURCE for file in files) > _MAX_AREAS - 2
    areas: dict[str, list[FileChange]] = {}
    for file in files:
        own = file.path.rpartition("/")[0] + "/" if many_sources and "/" in file.path else file.path
        area = own if file.role == Role.SOURCE else _AREAS.get(file.role, "other files")
        areas.setdefault(area, []).append(file)
    if len(areas) < 2:
        return ""
    shown, rest = list(areas.items())[:_MAX_AREAS], list(areas.values())[_MAX_AREAS:]
    items = [f"{area}: {_describe(area, files)}" for area, files in shown]
    if others := sum(map(len, rest)):
        items.append(f"{others} more file{'s' * (others > 1)}")
    wrapper = textwrap.TextWrapper(
        _WIDTH, "- ", "  ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(map(wrapper.fill, items))


def _describe(area: str, files: Sequence[FileChange]) -> str:
    is_code = files[0].role in (Role.SOURCE, Role.TEST)
    hunks = [hunk for file in files[:20] for hunk in file.hunks[:50]] if is_code else []
    added, removed = (_defined(hunks, sign) for sign in "+-")
    edited = [*(name for name in added if name in removed), *filter(None, map(_enclosing, hunks))]
    groups = {
        "add": [name for name in added if name not in removed],
        "remove": [name for name in removed if name not in added],
        "change": edited,
    }
    if not any(groups.values()):
        if area == files[0].path:
            return _describe_alone(files[0])
        groups = {
            verb: [file.name for file in files if file.status == status]
            for status, verb in _VERBS.items()
        }
    return "; ".join(f"{verb} {_join(names)}" for verb, names in groups.items() if names)


def _describe_alone(file: FileChange) -> str:
    if file.old_path:
        return f"rename from {file.old_path}"
    if file.status != "modified" or not file.churn:
        return f"{_VERBS[file.status]} the file"
    counts = [(verb, n) for verb, n in (("add", file.added), ("remove", file.removed)) if n]
    return ", ".join(f"{verb} {n} line{'s' * (n > 1)}" for verb, n in counts)


def _defined(hunks: Iterable[Hunk], sign: str) -> dict[str, None]:
    lines = (line for hunk in hunks for line in hunk.lines[:_LINES_READ] if line[0] == sign)
    return dict.fromkeys(filter(None, (_name(line[1:]) for line in lines)))


def _enclosing(hunk: Hunk) -> str | None:
    """The definition that the first edit is inside, where indentation shows that it is."""
    name, depth = _name(hunk.heading), 0
    for line in hunk.lines[:_LINES_READ]:
        text = line[1:]
        indent = len(text) - len(text.lstrip())
        if text.strip() and line[0] != " ":
            return name if indent > depth else None
        if found := _name(text):
            name, depth = found, indent
        elif text.strip() not in ("", "{") and indent <= depth and text.strip()[0] != ")":
            name = None
    return None


def _name(line: str) -> str | None:
    name = None if is_comment(line) else defined_name(line.strip())
    return name if name and BLANK not in redact(name) else None


def _join(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _MAX_NAMES
    return ", ".join(distinct[:_MAX_NAMES]) + (f" and {more} more" if more > 0 else "")
