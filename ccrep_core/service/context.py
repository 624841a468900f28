"""The settings and the history that a change is read with."""

import math
from dataclasses import dataclass
from typing import Literal

import msgspec

from ccrep_core.background import spawn
from ccrep_core.change.git import Repository
from ccrep_core.change.sources import Source
from ccrep_core.folders import adapted_model_folder
from ccrep_core.history.ancestors import window
from ccrep_core.history.index import read_entries
from ccrep_core.history.past import Past
from ccrep_core.settings import Settings, load_settings, shared_values

# How long an answer waits for the index. Someone is about to type after staging, but not here.
_SECONDS_IF_STAGED = 0.7
_SECONDS_IF_COMMITTED = 3.0


class Errand(msgspec.Struct, frozen=True):
    """Indexing that is left to a background process."""

    git_dir: str
    base: str
    settings: Settings
    purpose: Literal["messages", "review"]


@dataclass(frozen=True)
class Context:
    settings: Settings
    past: Past
    window: list[str]


def settings_for(repository: Repository | None) -> Settings:
    if repository is None:
        return load_settings()
    return load_settings(
        shared_values(repository.work_tree), adapted_model_folder(repository.common_dir)
    )


def context_of(source: Source, settings: Settings | None = None, *, wait: bool = False) -> Context:
    repository = source.repository
    settings = settings or settings_for(repository)
    if repository is None or source.base is None:
        return Context(settings, Past([]), [])
    shas = window(repository, source.base, settings.history_window)
    patience = _SECONDS_IF_COMMITTED if source.committed else _SECONDS_IF_STAGED
    entries = read_entries(repository, shas, patience=math.inf if wait else patience)
    known = [entries[sha] for sha in shas if sha in entries]
    return Context(settings, Past(known, complete=len(known) == len(shas)), shas)


def finish_in_background(
    source: Source, settings: Settings, purpose: Literal["messages", "review"]
) -> None:
    assert source.repository is not None and source.base is not None
    errand = Errand(str(source.repository.common_dir), source.base, settings, purpose)
    spawn("ccrep_core.service", stdin=msgspec.json.encode(errand))
