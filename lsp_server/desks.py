"""One repository as the server follows it."""

from dataclasses import replace
from pathlib import Path

from ccrep_core import service
from lsp_server.drafts import Draft, off_loop

_DRAFTS_KEPT = 4


class Desk:
    def __init__(self, repository: service.Repository) -> None:
        self.repository = repository
        self.git_dir = repository.path("--git-dir")
        self.root = repository.work_tree or self.git_dir
        self._drafts: list[Draft] = []
        self._staged: tuple[object, Draft] | None = None

    def stamp(self) -> object:
        """Changes whenever something is staged, or HEAD moves. It costs three `stat` calls."""
        return [_signature(self.git_dir / name) for name in ("index", "HEAD", "logs/HEAD")]

    async def staged(self) -> Draft:
        stamp = self.stamp()
        if self._staged and self._staged[0] == stamp and not self._staged[1].is_outdated:
            return self._staged[1]
        draft = self.draft_of(await off_loop(lambda: service.staged(self.repository)))
        self._staged = stamp, draft
        return draft

    def draft_of(self, source: service.Source) -> Draft:
        """The same change keeps its draft, however it was come by."""
        source = replace(source, repository=self.repository)
        for draft in self._drafts:
            if draft.source == source and not draft.is_outdated:
                return draft
        self._drafts = [Draft(source), *self._drafts[: _DRAFTS_KEPT - 1]]
        return self._drafts[0]


def _signature(path: Path) -> tuple[int, int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size, found.st_ino
