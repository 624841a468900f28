"""Gets models ready ahead of their first use."""

from collections.abc import Sequence

from ccrep_core.inference import local
from ccrep_core.inference.client import InferenceClient
from ccrep_core.inference.protocol import Setup, Task
from ccrep_core.settings import Settings


def unprepared_models(settings: Settings) -> Sequence[Task]:
    """The tasks that still need a download or an export on this machine."""
    return () if settings.server_url else InferenceClient(settings).status().unprepared


def prepare_models(settings: Settings, tasks: Sequence[Task] = ("messages", "review")) -> None:
    for task in unprepared_models(settings):
        if task in tasks:
            local.prepare(Setup.of(settings), task)
