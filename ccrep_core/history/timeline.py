"""A stretch of history that can give each of its commits the past that the commit had."""

from graphlib import TopologicalSorter

import numpy as np

from ccrep_core.change.git import Repository
from ccrep_core.history.index import Progress, read_entries
from ccrep_core.history.past import Array, Past
from ccrep_core.history.process import DAY


class Timeline:
    """The latest `length` commits before `head`, newest first, and a window behind the oldest."""

    def __init__(
        self,
        repository: Repository,
        head: str,
        length: int,
        window: int,
        progress: Progress | None = None,
    ) -> None:
        self.repository, self.head, self._window = repository, head, window
        most = 3 * (length + window)  # Merges are listed too.
        listed = repository.text("rev-list", "--parents", f"--max-count={most}", head, "--")
        unknown = repository.shallow_commits()
        self.parents: dict[str, list[str]] = {}
        shas: list[str] = []
        for sha, *parents in map(str.split, listed.split("\n")):
            if len(shas) == length + window:
                break
            self.parents[sha] = parents
            if len(parents) < 2 and sha not in unknown:
                shas.append(sha)
        self.shas = shas[:length]
        self.entries = read_entries(repository, shas, progress=progress)
        self.places = {sha: place for place, sha in enumerate(shas)}
        self._all = Past([self.entries[sha] for sha in shas])
        self._reach: dict[str, int] = {}  # Bit i is set if commit i is this one or an ancestor.
        for sha in TopologicalSorter(self.parents).static_order():
            reach = 1 << self.places[sha] if sha in self.places else 0
            for parent in self.parents.get(sha, ()):
                reach |= self._reach[parent]
            self._reach[sha] = reach

    def age_in_days(self, sha: str) -> float:
        """Counted back from the newest commit."""
        return (self.entries[self.shas[0]].time - self.entries[sha].time) / DAY

    def reaches(self, descendant: str, ancestor: str) -> bool:
        return bool(self._reach[descendant] >> self.places[ancestor] & 1)

    def reach(self, sha: str | None) -> Array:
        """For each commit, whether it is `sha` or one of its ancestors."""
        bits = self._reach.get(sha or "", 0).to_bytes(len(self._all) // 8 + 1, "little")
        flags = np.unpackbits(np.frombuffer(bits, np.uint8), bitorder="little")
        return flags[: len(self._all)].astype(bool)

    def base_of(self, sha: str) -> str | None:
        return next(iter(self.parents[sha]), None)

    def past_at(self, base: str | None) -> Past:
        """The window that a change made on top of `base` sees."""
        chosen = self.reach(base)
        chosen[np.flatnonzero(chosen)[self._window :]] = False
        return self._all.take(chosen)
