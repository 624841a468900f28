"""Checks an installation. Whatever is amiss comes with its remedy."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from ccrep_core.change.git import NotARepositoryError, Repository
from ccrep_core.errors import CcrepError
from ccrep_core.folders import user_settings_file
from ccrep_core.history.ancestors import window
from ccrep_core.history.index import index_of
from ccrep_core.inference.client import InferenceClient
from ccrep_core.inference.registry import read_card
from ccrep_core.service.context import settings_for
from ccrep_core.service.hook import Hook
from ccrep_core.service.readiness import prepare_models, unprepared_models
from ccrep_core.settings import Settings


class Check(NamedTuple):
    state: Literal["ok", "note", "FAIL"]
    subject: str
    finding: str


def check_health(*, prepare: bool = False) -> Iterator[Check]:
    repository = None
    with suppress(NotARepositoryError):
        repository = Repository.open(Path.cwd())
    try:
        settings = settings_for(repository)
    except CcrepError as error:
        yield Check("FAIL", "settings", str(error))
        return
    path = user_settings_file()
    yield Check("ok", "settings", str(path) + " (none yet: defaults)" * (not path.exists()))
    try:
        yield from _inference(settings, prepare)
    except CcrepError as error:
        yield Check("FAIL", "process", str(error))
    if repository is None:
        for subject in ("index", "hook"):
            yield Check("note", subject, "not in a git repository; run this inside one")
    else:
        yield _index(repository, settings)
        yield _hook(repository)


def _inference(settings: Settings, prepare: bool) -> Iterator[Check]:
    status = InferenceClient(settings).status()
    card = read_card()
    where = settings.server_url or f"this machine, process {card and card.pid}"
    yield Check("ok", "process", f"ccrep {status.version} answers on {where}")
    yield Check("ok", "device", status.device)
    if prepare:
        prepare_models(settings)
    if waiting := unprepared_models(settings):
        remedy = "first use downloads and prepares them, or run `ccrep doctor --fix`"
        yield Check("note", "models", f"not ready for {' and '.join(waiting)}; {remedy}")
    else:
        yield Check("ok", "models", "ready")


def _index(repository: Repository, settings: Settings) -> Check:
    head = repository.find("HEAD")
    shas = window(repository, head, settings.history_window) if head else []
    index = index_of(repository)
    known = len(index.get(shas))
    finding = f"{known:,} of {len(shas):,} commits in {index.path.parent}"
    if known < len(shas):
        return Check("note", "index", f"{finding}; run `ccrep index`")
    return Check("ok", "index", finding)


def _hook(repository: Repository) -> Check:
    hook = Hook.of(repository)
    if hook.is_current():
        return Check("ok", "hook", str(hook.path))
    if hook.is_foreign():
        return Check("note", "hook", f"{hook.path} is another tool's; see docs/editors.md")
    state = "from another installation" if hook.path.exists() else "not installed"
    return Check("note", "hook", f"{state}; run `ccrep hook install`")
