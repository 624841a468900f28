"""Brings all that is cached about a repository up to date."""

from ccrep_core.change.git import Repository
from ccrep_core.history.ancestors import window
from ccrep_core.history.index import Progress, read_entries
from ccrep_core.service.baseline import Baselines
from ccrep_core.service.context import settings_for
from ccrep_core.settings import Settings


def index(
    repository: Repository,
    revision: str = "HEAD",
    *,
    for_review: bool = True,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> int:
    """Waits until the history at `revision` is complete, and returns how many commits it holds.

    Without `for_review` it does only what suggestions need, which is several times less.
    """
    settings = settings or settings_for(repository)
    head = repository.find(revision) if revision == "HEAD" else repository.resolve(revision)
    if head is None:
        return 0
    shas = window(repository, head, settings.history_window)
    read_entries(repository, shas, progress=progress)
    if for_review:
        Baselines(repository, settings).at(shas, progress=progress)
    return len(shas)
