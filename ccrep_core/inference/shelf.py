"""The loaded models. Each is loaded at first use, and again when its files change."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ccrep_core import __version__
from ccrep_core.hashing import fingerprint
from ccrep_core.inference.protocol import Job, Setup, Status, Task
from ccrep_core.models.engine import Engine, Graph, choose_engine
from ccrep_core.tasks.messages.generators import stronger_generator
from ccrep_core.tasks.messages.graph import decoder_graph
from ccrep_core.tasks.messages.request import MessageRequest
from ccrep_core.tasks.messages.writer import Writer
from ccrep_core.tasks.review.request import ReviewRequest, ScoreRequest
from ccrep_core.tasks.review.reviewer import Reviewer, review_graphs

Stamp = tuple[tuple[str, int], ...]

TASKS: tuple[Task, ...] = ("messages", "review")

_engine = cache(choose_engine)
_generator = lru_cache(maxsize=1)(stronger_generator)


def run_batch(setup: Setup, jobs: Sequence[Any]) -> Sequence[Any]:
    """The jobs are all of one kind."""
    first: Job = jobs[0]
    if isinstance(first, MessageRequest):
        folder = setup.message_model
        writer = _writer(folder, _reviewer_of(setup), setup.device, _stamp(folder))
        generator = _generator(setup.generator_model, setup.generator_url, setup.generator_key)
        return [writer.write(job, generator) for job in jobs]
    if isinstance(first, ReviewRequest | ScoreRequest):
        reviewer = _reviewer_of(setup)
        run = reviewer.assess if isinstance(first, ReviewRequest) else reviewer.score
        results = iter(run([dossier for job in jobs for dossier in job.dossiers]))
        return [[next(results) for _ in job.dossiers] for job in jobs]
    return [status(setup)] * len(jobs)


def status(setup: Setup) -> Status:
    engine = _engine(setup.device)
    unprepared = tuple(
        task for task in TASKS if not all(map(engine.is_prepared, _graphs(setup, task)))
    )
    weights = fingerprint(*sorted(Path(setup.review_model).glob("*.safetensors")))
    return Status(__version__, engine.name, weights, unprepared)


def prepare(setup: Setup, task: Task) -> None:
    engine: Engine = _engine(setup.device)
    for graph in _graphs(setup, task):
        engine.prepare(graph)


def _graphs(setup: Setup, task: Task) -> Sequence[Graph]:
    """Messages need the review model too: its CCRep helps to rank them."""
    folders: dict[Task, str] = {"review": setup.review_model}
    if task == "messages":
        folders["messages"] = setup.message_model
    return [g for kind, path in folders.items() for g in _graphs_in(path, kind, _stamp(path))]


@lru_cache(maxsize=8)
def _graphs_in(folder: str, task: Task, _: Stamp) -> Sequence[Graph]:
    return [decoder_graph(Path(folder))] if task == "messages" else review_graphs(Path(folder))


@lru_cache(maxsize=2)
def _writer(folder: str, reviewer: Reviewer, device: str, _: Stamp) -> Writer:
    return Writer(Path(folder), reviewer, _engine(device))


def _reviewer_of(setup: Setup) -> Reviewer:
    return _reviewer(setup.review_model, setup.device, _stamp(setup.review_model))


@lru_cache(maxsize=1)
def _reviewer(folder: str, device: str, _: Stamp) -> Reviewer:
    return Reviewer(Path(folder), _engine(device))


def _stamp(folder: str) -> Stamp:
    return tuple((path.name, path.stat().st_mtime_ns) for path in sorted(Path(folder).glob("*")))
