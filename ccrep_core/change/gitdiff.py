"""Reads git's own diffs: one change at a time, or many commits in one pass."""

import os
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ccrep_core.change.git import GitError, Repository
from ccrep_core.change.model import (
    HUNK_HEADER,
    Change,
    Hunk,
    Status,
    file_change,
    refuse_oversized,
    refuse_too_many,
)
from ccrep_core.errors import CcrepError

# Each flag overrides a setting that would change the output.
_FLAGS = (
    *("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative"),
    *("--src-prefix=a/", "--dst-prefix=b/", "--submodule=short", "--ignore-submodules=none"),
    *("-M", "-l1000", f"-O{os.devnull}", "--diff-algorithm=myers", "--indent-heuristic"),
    *("--inter-hunk-context=0", "--raw", "-z", "--patch"),
)
_RAW_ENTRY = re.compile(rb":(\d+) (\d+) \w+ \w+ (?:R\d+\0([^\0]*)|([A-Z])\d*)\0([^\0]*)\0")
_STATUSES: dict[bytes | None, Status] = {b"A": "added", b"D": "deleted", None: "renamed"}
_NO_NEWLINE_NOTE = re.compile(r"\n\\.*")
_COMMIT_FORMAT = "%H%x00%P%x00%an <%ae>%x00%ct%x00%B%x00"


class Commit(Struct, frozen=True):
    sha: str
    parents: tuple[str, ...]
    author: str
    time: int
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()


def read_diff(repository: Repository, *sides: str) -> Change:
    """`sides` are `git diff`'s: `--cached` with an optional commit, or two trees."""
    output, files = bytearray(), 0
    for chunk in repository.stream("diff", *_FLAGS, "-U3", *sides, "--"):
        output += chunk
        refuse_oversized(len(output))
        refuse_too_many(files := files + chunk.count(b"\0:"))
    return _parse_diff(bytes(output))


def read_commit(repository: Repository, sha: str) -> Commit:
    listed = repository.text(
        "rev-list", "--max-count=1", "--encoding=UTF-8", f"--format={_COMMIT_FORMAT}", sha, "--"
    )
    return _parse_commit(listed.partition("\n")[2].encode())[0]


def read_commits(
    repository: Repository, shas: Sequence[str], *, context: int
) -> Iterator[tuple[Commit, Change]]:
    """Non-merge commits with their changes, in order. One that git cannot show is skipped."""
    position = {sha: place for place, sha in enumerate(shas)}
    start = 0
    while start < len(shas):
        try:
            for record in _records(repository, shas[start:], context):
                commit, diff = _parse_commit(record)
                start = position[commit.sha] + 1
                yield commit, _parse_diff(diff)
            return
        except GitError:
            # The last record was held back, as the failure may have cut it short. Alone, it
            # either succeeds or proves to be the one that git cannot show.
            if len(shas) > 1:
                yield from read_commits(repository, shas[start : start + 1], context=context)
            start += 1


def _records(repository: Repository, shas: Sequence[str], context: int) -> Iterator[bytes]:
    boundary = os.urandom(16).hex()  # No file or message can contain it.
    marker, pending = boundary.encode(), bytearray()
    for chunk in repository.objects_only().stream(
        *("-c", "core.bigFileThreshold=2m"),  # Data dumps in history count as binary.
        *("diff-tree", "--stdin", "-r", "--root", "--always", "--encoding=UTF-8"),
        *(f"--format=format:{boundary}{_COMMIT_FORMAT}", *_FLAGS, f"-U{context}"),
        stdin="".join(sha + "\n" for sha in shas).encode(),
    ):
        pending += chunk
        if marker in pending[-len(chunk) - len(marker) :]:
            *whole, pending = pending.split(marker)
            yield from (bytes(record) for record in whole if record)
    if pending:
        yield bytes(pending)


def _parse_commit(record: bytes) -> tuple[Commit, bytes]:
    *fields, rest = record.split(b"\0", 5)
    sha, parents, author, time, message = (field.decode(errors="replace") for field in fields)
    commit = Commit(sha, tuple(parents.split()), author, int(time or 0), message.strip())
    return commit, rest.lstrip(b"\0\n")


def _parse_diff(output: bytes) -> Change:
    entries, end = [], 0
    while entry := _RAW_ENTRY.match(output, end):
        entries.append(entry.groups())
        end = entry.end()
    patch = "\n" + output[end:].strip(b"\0").decode(errors="replace").replace("\r\n", "\n")
    sections = iter(patch.removesuffix("\n").split("\ndiff --git ")[1:])
    files = []
    for old_mode, new_mode, old_path, letter, path in entries:
        if letter == b"U":
            raise CcrepError("the index has unresolved conflicts; resolve them and `git add`")
        # A file that becomes a link or a submodule is shown as a deletion and an addition.
        parts = [next(sections).split("\n@@ ") for _ in range(2 if letter == b"T" else 1)]
        files.append(
            file_change(
                path.decode(errors="replace"),
                _STATUSES.get(letter, "modified"),
                [_parse_hunk(text) for part in parts for text in part[1:]],
                old_path=old_path.decode(errors="replace") if old_path else None,
                modes=(_mode(old_mode), _mode(new_mode)),
                binary=any("\nBinary files " in part[0] for part in parts),
            )
        )
    return Change(tuple(files))


def _parse_hunk(text: str) -> Hunk:
    first, newline, body = text.partition("\n")
    header = HUNK_HEADER.match("@@ " + first)
    assert header is not None
    return Hunk(int(header[1]), int(header[3]), header[5], _NO_NEWLINE_NOTE.sub("", newline + body))


def _mode(raw: bytes) -> str | None:
    return None if raw == b"000000" else raw.decode()
