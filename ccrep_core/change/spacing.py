"""Text with every punctuation mark split off, as the message papers' data has it."""

import re
from collections.abc import Iterator

from ccrep_core.change.model import HUNK_HEADER, Change, FileChange, Hunk, Status
from ccrep_core.change.roles import role_of_path

_PIECE = re.compile(r"\w+|\S")
_QUOTED = re.compile(r"""(?<!\S)(["'`]) (.*?) \1(?!\S)""")
_NEEDLESS_SPACE = re.compile(
    r" (?=[.,;:!?)\]/\\-]|\( \))|(?<=[.(\[/\\@#$-]) |(?<=[=<>!&|+*:]) (?=[=<>&|+*:])|(?<=::) "
)
_CALL_SPACE = re.compile(r"(?<=\w)(?<!\bif)(?<!\bfor)(?<!\bwhile) (?=[(\[])")
_HEADER = re.compile(r"(?:diff - - git|(?:similarity )?index|(?:old|new|deleted)(?: file)? mode) ")


def pieces(text: str) -> list[str]:
    return _PIECE.findall(text)


def unspaced(text: str) -> str:
    """A guess at how `pieces` were written: `Pool . close ( )` gives `Pool.close()`."""
    text = re.sub(r"(?<=\w) ' (?=(?:s|t|re|ll|ve)\b)", "'", text)
    text = _NEEDLESS_SPACE.sub("", _QUOTED.sub(r"\1\2\1", text))
    return re.sub(r"(?<=::) |(?<=->) ", "", re.sub(r"^(//+|#+)(?=\w)", r"\1 ", text))


def is_spaced_diff(text: str) -> bool:
    return " <nl>" in text and "\n" not in text.strip()


def parse_spaced_diff(text: str) -> Change:
    """`<nl>` ends a line, and `mmm` and `ppp` stand for `---` and `+++`."""
    is_split = "<nl>@@" not in text  # Some sets keep the hunk headers, and the code as written.
    files: list[list[str]] = [[]]
    for line in map(str.strip, text.strip().removesuffix("<nl>").split("<nl>")):
        is_opening = line.startswith("mmm ") or _HEADER.match(line)
        if is_opening and any(earlier.startswith(("ppp ", "Binary ")) for earlier in files[-1]):
            files.append([])
        files[-1].append(line)
    return Change(tuple(_file(lines, is_split) for lines in files))


def _file(lines: list[str], is_split: bool) -> FileChange:
    start = next((n + 1 for n, line in enumerate(lines) if line.startswith("ppp ")), len(lines))
    header = "\n".join(lines[:start])
    paths = [
        re.sub(r"^[ab]/", "", name.replace(" ", ""))
        for found in re.findall(
            r"^(?:mmm|ppp|rename from|rename to) (.*)|^Binary files (.*) and (.*) differ",
            header,
            re.MULTILINE,
        )
        for name in filter(None, found)
    ]
    old, new = (paths[0], paths[-1]) if paths else (header.replace(" ", ""),) * 2
    status: Status = "modified" if old == new else "renamed"
    if "/dev/null" in (old, new):
        status, new = ("added", new) if old == "/dev/null" else ("deleted", old)
    hunks = tuple(_hunks(lines[start:], is_split))
    added, removed = (sum(hunk.count(sign) for hunk in hunks) for sign in "+-")
    renamed_from = old if status == "renamed" else None
    return FileChange(new, renamed_from, status, added, removed, role_of_path(new), hunks)


def _hunks(lines: list[str], is_split: bool) -> Iterator[Hunk]:
    heading, body, start = "", list[str](), 1
    for number, line in enumerate([*lines, "@@ -0 +0 @@"], 1):
        if header := HUNK_HEADER.match(line):
            if body:
                yield Hunk(start, start, heading, "".join(body))
            heading, body, start = header[5], [], number
        elif not line.startswith("\\ No newline"):
            sign, code = (line[0], line[2:]) if line[:2].strip() in ("+", "-") else (" ", line)
            body.append(f"\n{sign}{_CALL_SPACE.sub('', unspaced(code)) if is_split else code}")
