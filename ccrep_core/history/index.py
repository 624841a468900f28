"""Keeps the index of a repository's commits up to date."""

import time
from collections.abc import Callable, Iterator, Sequence

from ccrep_core.change.git import Repository
from ccrep_core.change.gitdiff import Commit, read_commit, read_commits
from ccrep_core.change.model import Change
from ccrep_core.history.cache import CommitCache
from ccrep_core.history.entry import INDEX_NAME, Entry, entry_of

Progress = Callable[[str, int, int], None]  # The stage, how many are done, and of how many.

_ENTRIES_A_WRITE = 250
_ALWAYS_WAITED_FOR = 100  # On a busy machine too, a few new commits never make history partial.


def index_of(repository: Repository) -> CommitCache[Entry]:
    return CommitCache(repository, INDEX_NAME, Entry)


def read_entries(
    repository: Repository,
    shas: Sequence[str],
    *,
    patience: float = float("inf"),
    progress: Progress | None = None,
) -> dict[str, Entry]:
    """The commits' entries. Missing ones are made in order, for about `patience` seconds."""
    cache = index_of(repository)
    entries = cache.get(shas)
    missing = [sha for sha in shas if sha not in entries]
    deadline = time.monotonic() + patience * (1 if len(missing) > _ALWAYS_WAITED_FOR else 10)
    unsaved: dict[str, Entry] = {}
    for done, (commit, change) in enumerate(every_commit(repository, missing, context=0), 1):
        entries[commit.sha] = unsaved[commit.sha] = entry_of(commit, change)
        if progress:
            progress("Indexing", done, len(missing))
        if time.monotonic() > deadline:
            break
        if len(unsaved) == _ENTRIES_A_WRITE:
            cache.put(unsaved)
            unsaved = {}
    if unsaved:
        cache.put(unsaved)
    return entries


def every_commit(
    repository: Repository, shas: Sequence[str], *, context: int
) -> Iterator[tuple[Commit, Change]]:
    """A commit whose files this clone lacks comes with no change, so that it is tried only once."""
    shown = read_commits(repository, shas, context=context)
    following = next(shown, None)
    for sha in shas:
        if following and following[0].sha == sha:
            yield following
            following = next(shown, None)
        else:
            yield read_commit(repository, sha), Change(())
