"""The words of code, paths and subjects."""

import re
from functools import lru_cache
from itertools import chain

from ccrep_core.change.model import Change

_GAPS = re.sub(rb"[^A-Za-z0-9]", b" ", bytes(range(256)))
_PIECE = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_EDITED_LINE = re.compile(r"\n[+-](.{1,200})")
_FILES_READ = 24
_CHARACTERS_A_FILE = 2500


def tokens(text: str) -> list[str]:
    """Lower-cased runs of letters and digits, in order: the unit that subjects are compared in."""
    return _runs(text.lower())


def words(text: str) -> set[str]:
    """The tokens and their pieces: `readFile` gives `readfile`, `read` and `file`."""
    return set(chain.from_iterable(map(_forms, set(_runs(text)))))


def change_words(change: Change) -> set[str]:
    """The words of the paths, hunk headings and edited lines, from a bounded part of the change."""
    parts = []
    for file in change.by_importance()[:_FILES_READ]:
        hunks = file.hunks[:20]
        edited = _EDITED_LINE.findall("".join(h.body[: 2 * _CHARACTERS_A_FILE] for h in hunks))
        parts += [file.path, *(hunk.heading for hunk in hunks)]
        parts.append(" ".join(edited)[:_CHARACTERS_A_FILE])
    return words(" ".join(parts))


def _runs(text: str) -> list[str]:
    """Of ASCII letters and digits. A pattern would be the slowest step of indexing."""
    return text.encode("ascii", "replace").translate(_GAPS).decode().split()


@lru_cache(maxsize=1 << 16)
def _forms(token: str) -> tuple[str, ...]:
    if len(token) > 40:
        return ()
    return (token.lower(), *(piece.lower() for piece in _PIECE.findall(token)))
