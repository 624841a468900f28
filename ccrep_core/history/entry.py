"""What the index keeps of one commit."""

import zlib
from array import array
from collections.abc import Iterable

from msgspec import Struct

from ccrep_core.change.gitdiff import Commit
from ccrep_core.change.model import Change
from ccrep_core.change.roles import Role
from ccrep_core.change.secrets import redact
from ccrep_core.change.words import change_words, words
from ccrep_core.history.subjects import claims_fix, is_bot, plain_subject

# Raise the number whenever a commit would get another entry, so that old indexes are left behind.
INDEX_NAME = "history-2"

_MAX_PATHS = 500


class Entry(Struct, frozen=True, array_like=True, gc=False):
    """Paths, words and the author are kept as 32-bit hashes: the index holds no code."""

    time: int
    author: int
    by_bot: bool
    subject: str
    is_fix: bool
    added: int
    places: bytes
    change_words: bytes
    subject_words: bytes


def entry_of(commit: Commit, change: Change) -> Entry:
    subject = redact(commit.subject[:300])
    return Entry(
        time=commit.time,
        author=author_key(commit.author),
        by_bot=is_bot(commit.author),
        subject=subject,
        is_fix=is_fix(commit.message, change),
        added=change.added,
        places=pack(places_of(change)),
        change_words=pack(change_words(change)),
        subject_words=pack(words(plain_subject(subject))),
    )


def is_fix(message: str, change: Change) -> bool:
    return claims_fix(message) and any(file.role == Role.SOURCE for file in change.files)


def places_of(change: Change) -> set[str]:
    """The paths on both sides, and their folders, which end in a slash."""
    files = change.files[:_MAX_PATHS]
    paths = {path for file in files for path in (file.path, file.old_path) if path}
    return paths | {folder_of(path) for path in paths}


def folder_of(path: str) -> str:
    return path.rpartition("/")[0] + "/"


def author_key(author: str) -> int:
    """By name, which changes less often than the address does."""
    return key(author.partition(" <")[0].casefold())


def key(text: str) -> int:
    return zlib.crc32(text.encode())


def pack(texts: Iterable[str]) -> bytes:
    return array("I", sorted(map(zlib.crc32, map(str.encode, texts)))).tobytes()
