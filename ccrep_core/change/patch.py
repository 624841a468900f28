"""Reads patch files: `git diff`, `git format-patch`, `git show` and plain `diff -u`."""

import codecs
import email.policy
import re
from dataclasses import dataclass, field

from msgspec.structs import replace

from ccrep_core.change.model import (
    HUNK_HEADER,
    Change,
    FileChange,
    Hunk,
    Status,
    file_change,
    refuse_too_many,
)
from ccrep_core.errors import CcrepError

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_GIT_FIELD = re.compile(
    r"(old mode|new mode|new file mode|deleted file mode|rename from|rename to|copy from|copy to"
    r"|similarity index|dissimilarity index|index) (.*)"
)
_BINARY_NOTE = re.compile(r"Binary files (.{1,4096}?) and (.{1,4096}) differ")
_ABSENT = re.compile(r"/dev/null(\s|$)|.*\t(1970-01-01|1969-12-31) \d\d:[03]0:00")
_TIMESTAMP = re.compile(r"(\t| +(?=\d{4}-\d\d-\d\d \d\d:)).*")
# What may follow a hunk and still start with a sign: a file header or a mail signature.
_STRAY_EDIT = re.compile(r"\+|-(?!-- |-+\s*$)")
_SUBJECT_CHARACTERS = 4096  # Parsing a longer one would take quadratic time.


@dataclass
class _Section:
    """One file's part of a patch, as it is read. A name is None where it is not given."""

    old: str | None
    new: str | None
    fields: dict[str, str] = field(default_factory=dict)
    hunks: list[Hunk] = field(default_factory=list)
    binary: bool = False
    status: Status = "modified"

    def name_sides(self, old: str, new: str) -> None:
        """From the `---` and `+++` lines, which also tell whether a side is absent."""
        self.old, self.new = self.old or _name(old), self.new or _name(new)
        if _ABSENT.match(old) or _ABSENT.match(new):
            self.status = "added" if _ABSENT.match(old) else "deleted"


def parse_patch(text: str) -> Change:
    if re.search(r"^\x1b\[[\d;]*m(diff |--- |@@ -)", text, re.MULTILINE):
        raise CcrepError("that patch has a terminal's colour codes; make it with --no-color")
    lines = _with_newlines(text).removesuffix("\n").split("\n")
    sections: list[_Section] = []
    in_git_header, at = False, 0
    while at < len(lines):
        line, following = lines[at], lines[at + 1] if at + 1 < len(lines) else ""
        if line.startswith("@@ -") and sections:
            hunk, at = _read_hunk(lines, at)
            sections[-1].hunks.append(hunk)
            continue
        if line.startswith(("diff --cc ", "diff --combined ")):
            raise CcrepError(f"line {at + 1} starts a merge's combined diff; use --commit instead")
        if line.startswith("diff --git "):
            sections.append(_Section(*_git_names(line.removeprefix("diff --git ").rstrip())))
            in_git_header = True
        elif in_git_header and (known := _GIT_FIELD.match(line)):
            sections[-1].fields[known[1]] = known[2].rstrip()
        elif in_git_header and line.startswith(("Binary files ", "GIT binary patch")):
            sections[-1].binary, in_git_header = True, False
        elif note := _BINARY_NOTE.fullmatch(line):
            sections.append(_Section(None, None, binary=True))
            sections[-1].name_sides(note[1], note[2])
        elif line.startswith("--- ") and following.startswith("+++ "):
            if not in_git_header:
                sections.append(_Section(None, None))
            sections[-1].name_sides(line[4:], following[4:])
            in_git_header, at = False, at + 1
        elif line.strip():
            in_git_header = False
        refuse_too_many(len(sections))
        at += 1
    edited = (section for section in sections if section.hunks or section.fields or section.binary)
    files = [file for file in map(_finish, edited) if file.path]
    if not files:
        raise CcrepError("that is not a patch; make one with `git diff --no-color` or `diff -u`")
    return Change(_merge_repeats(files))


def mail_message(text: str) -> str:
    """The commit message of a `git format-patch` file; empty for any other patch."""
    if not text.startswith(("From ", "From: ")):
        return ""
    head = re.split(r"(?m)^(?:---[ \t]*$|diff --git )", _with_newlines(text), maxsplit=1)[0]
    headers, body, *_ = *re.split(r"\n[ \t]*\n", head, maxsplit=1), ""
    found = re.search(r"(?im)^subject:.*(\n[ \t].*)*", headers)
    mail = email.message_from_string(
        found[0][:_SUBJECT_CHARACTERS] if found else "", policy=email.policy.default
    )
    try:
        subject = mail.get("Subject", "")
    except UnicodeError:
        raise CcrepError("that patch's Subject is wrongly encoded; make it again") from None
    return "\n\n".join([re.sub(r"^\[[^]]*PATCH[^]]*\] *", "", subject), body]).strip()


def _with_newlines(text: str) -> str:
    """A lone CR ends a line only in a file that has no other line ends."""
    return re.sub(r"(?<!\r)\r+\n", "\n", text) if "\n" in text else text.replace("\r", "\n")


def _read_hunk(lines: list[str], start: int) -> tuple[Hunk, int]:
    """Only the header's counts tell a removed `-- x` line from the next file's header."""
    damaged = CcrepError(
        f"the hunk at line {start + 1} does not match its @@ header; make the patch again"
    )
    header = HUNK_HEADER.match(lines[start])
    if not header:
        raise damaged
    old, new = int(header[2] or 1), int(header[4] or 1)
    body, at = [""], start + 1
    while at < len(lines) and (old or new or lines[at].startswith("\\")):
        line = lines[at] or " "  # Editors strip the sign of a blank context line.
        if line[0] not in " +-\\":
            break
        if line[0] != "\\":
            old, new = old - (line[0] != "+"), new - (line[0] != "-")
            body.append(line)
        if old < 0 or new < 0:
            raise damaged
        at += 1
    hunk = Hunk(int(header[1]), int(header[3]), header[5].rstrip(), "\n".join(body))
    # Editors also drop blank lines at the end, so up to three of context may be missing.
    complete = old == new <= 3 and (hunk.count("+") or hunk.count("-"))
    if not complete or (at < len(lines) and _STRAY_EDIT.match(lines[at])):
        raise damaged
    return hunk, at


def _git_names(names: str) -> tuple[str | None, str | None]:
    """Splits `a/x y b/x y`. Names that differ are left to the lines that follow."""
    if quoted := re.fullmatch(f"({_QUOTED}) ({_QUOTED})", names):
        return _unquote(quoted[1]), _unquote(quoted[2])
    for space in re.finditer(" ", names[:8192]):
        old, new = names[: space.start()], names[space.end() :]
        if old == new or _below_top(old) == _below_top(new) != "":
            return old, new
    return None, None


def _name(header: str) -> str | None:
    name = _unquote(_TIMESTAMP.sub("", header).rstrip())
    return None if name == "/dev/null" else name


def _unquote(name: str) -> str:
    if not re.fullmatch(r'"(?:[^"\\]|\\[0-3][0-7]{2}|\\[abfnrtv"\\])*"', name):
        return name
    return codecs.escape_decode(name[1:-1].encode())[0].decode(errors="replace")


def _below_top(name: str) -> str:
    return name.partition("/")[2]


def _path(old: str | None, new: str | None) -> str:
    """Drops the folder that only tells the sides apart: `a/` and `b/`, or `old/` and `new/`."""
    if old and new:
        prefixed = _below_top(old) == _below_top(new) != "" or (old[:2], new[:2]) == ("a/", "b/")
        return _below_top(new) if old != new and prefixed else new.removeprefix("./")
    return re.sub(r"^[abciwo.]/", "", old or new or "")


def _finish(section: _Section) -> FileChange:
    fields = section.fields
    status = section.status
    if "rename to" in fields:
        status = "renamed"
    elif "new file mode" in fields or "copy to" in fields:
        status = "added"
    elif "deleted file mode" in fields:
        status = "deleted"
    kept_mode = fields.get("index", "").partition(" ")[2] or None
    return file_change(
        _unquote(fields.get("rename to") or fields.get("copy to") or "")
        or _path(section.old, section.new),
        status,
        section.hunks,
        old_path=_unquote(fields["rename from"]) if "rename from" in fields else None,
        modes=(
            fields.get("old mode") or fields.get("deleted file mode") or kept_mode,
            fields.get("new mode") or fields.get("new file mode") or kept_mode,
        ),
        binary=section.binary,
    )


def _merge_repeats(files: list[FileChange]) -> tuple[FileChange, ...]:
    """A series of patches, or a change of type, lists one file several times."""
    repeats: dict[str, list[FileChange]] = {}
    for file in files:
        repeats.setdefault(file.path, []).append(file)
    return tuple(edits[0] if len(edits) == 1 else _merge(edits) for edits in repeats.values())


def _merge(edits: list[FileChange]) -> FileChange:
    first, last = edits[0], edits[-1]
    status: Status = "modified" if first.status == "deleted" else first.status
    role = max(edit.role for edit in edits)
    binary = any(edit.added is None for edit in edits)
    return replace(
        first,
        status="deleted" if last.status == "deleted" else status,
        added=None if binary else sum(edit.added or 0 for edit in edits),
        removed=None if binary else sum(edit.removed or 0 for edit in edits),
        role=role,
        hunks=tuple(hunk for edit in edits for hunk in edit.hunks) if role.is_readable else (),
    )
