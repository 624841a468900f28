"""Keeps the index of a repository's commits up to date."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ccrep_core.background import spawn
from ccrep_core.change.git import Repository
from ccrep_core.change.gitdiff import Commit, read_commit, read_commits
from ccrep_core.change.model import Change
from ccrep_core.history.cache import CommitCache
from ccrep_core.history.entry import INDEX_NAME, Entry, entry_of

Record = TypeVar("Record")
Progress = Callable[[int, int], None]  # Called with how many are done, and of how many.

_RECORDS_A_WRITE = 250


def window(repository: Repository, base: str, size: int) -> list[str]:
    """`base` and its ancestors, newest first, without merges."""
    listed = repository.text("rev-list", "--no-merges", f"--max-count={size}", base, "--").split()
    unknown = repository.shallow_commits()
    return [sha for sha in listed if sha not in unknown]


def index_of(repository: Repository) -> CommitCache[Entry]:
    return CommitCache(repository, INDEX_NAME, Entry)


def read_entries(
    repository: Repository,
    shas: Sequence[str],
    *,
    patience: float = float("inf"),
    progress: Progress | None = None,
) -> dict[str, Entry]:
    return read_through(index_of(repository), entry_of, repository, shas, patience, progress)


def read_through(
    cache: CommitCache[Record],
    summarize: Callable[[Commit, Change], Record],
    repository: Repository,
    shas: Sequence[str],
    patience: float = float("inf"),
    progress: Progress | None = None,
    context: int = 0,
) -> dict[str, Record]:
    """The commits' records. Missing ones are made in order, for at most `patience` seconds."""
    records = cache.get(shas)
    missing = [sha for sha in shas if sha not in records]
    deadline = time.monotonic() + patience
    unsaved: dict[str, Record] = {}
    for done, (commit, change) in enumerate(_every_commit(repository, missing, context), 1):
        records[commit.sha] = unsaved[commit.sha] = summarize(commit, change)
        if progress:
            progress(done, len(missing))
        if time.monotonic() > deadline:
            break
        if len(unsaved) == _RECORDS_A_WRITE:
            cache.put(unsaved)
            unsaved = {}
    if unsaved:
        cache.put(unsaved)
    return records


def finish_in_background(repository: Repository, base: str, size: int) -> None:
    spawn("ccrep_core.history", str(repository.common_dir), base, str(size))


def _every_commit(repository: Repository, shas: Sequence[str], context: int) -> Iterator[tuple[Commit, Change]]:
    """A commit whose files this clone lacks comes with no change, so that it is tried only once."""
    shown = read_commits(repository, shas, context=context)
    following = next(shown, None)
    for sha in shas:
        if following and following[0].sha == sha:
            yield following
            following = next(shown, None)
        else:
            yield read_commit(repository, sha), Change(())
