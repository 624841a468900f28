"""The loaded models. Each is loaded at first use, and again when its files change."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ccrep_core import __version__
from ccrep_core.errors import CcrepError
from ccrep_core.folders import WEIGHTS
from ccrep_core.hashing import fingerprint
from ccrep_core.inference.protocol import Job, Setup, Status, Task
from ccrep_core.models.engine import Graph, choose_engine
from ccrep_core.tasks.designs import config as designs
from ccrep_core.tasks.designs.loading import design_graphs
from ccrep_core.tasks.designs.serving import SETTING_FOR, Author, Embedder, Panel, Scorer
from ccrep_core.tasks.messages.generators import stronger_generator
from ccrep_core.tasks.messages.graph import decoder_graph
from ccrep_core.tasks.messages.request import MessageRequest, Suggestion
from ccrep_core.tasks.messages.writer import Writer
from ccrep_core.tasks.review.request import ReviewRequest, ScoreRequest, VectorRequest
from ccrep_core.tasks.review.reviewer import Reviewer, review_graphs

TASKS: tuple[Task, ...] = ("messages", "review")

_engine = cache(choose_engine)
_generator = lru_cache(maxsize=1)(stronger_generator)


class _Folder(NamedTuple):
    """A model's folder as it is now: a key that changes with its files."""

    path: Path
    times: tuple[int, ...]

    @classmethod
    def at(cls, name: str | Path) -> "_Folder":
        return cls(Path(name), tuple(file.stat().st_mtime_ns for file in _files(Path(name))))


def run_batch(setup: Setup, jobs: Sequence[Any]) -> Iterable[Any]:
    """The jobs are all of one kind."""
    first: Job = jobs[0]
    if isinstance(first, MessageRequest):
        return _write(setup, jobs)
    if isinstance(first, ReviewRequest | ScoreRequest):
        panel = _panel(setup)
        run = panel.assess if isinstance(first, ReviewRequest) else panel.score
        results = iter(run([dossier for job in jobs for dossier in job.dossiers]))
        return [[next(results) for _ in job.dossiers] for job in jobs]
    if isinstance(first, VectorRequest):
        return [_vectors(setup, job) for job in jobs]
    return [status(setup)] * len(jobs)


def status(setup: Setup) -> Status:
    engine = _engine(setup.device)
    unprepared = tuple(t for t in TASKS if not all(map(engine.is_prepared, _graphs(setup, t))))
    scorers = [*filter(None, [setup.defect_model, setup.patch_model])]
    weights = "".join(_weights_hash(_Folder.at(name)) for name in [setup.review_model, *scorers])
    return Status(__version__, engine.name, weights, unprepared, scores_quickly=not scorers)


def prepare(setup: Setup, task: Task) -> None:
    for graph in _graphs(setup, task):
        _engine(setup.device).prepare(graph)


def _write(setup: Setup, requests: Sequence[MessageRequest]) -> Iterator[list[Suggestion]]:
    """One at a time, so that the first to ask does not wait for the last."""
    design, built_in = _message_folders(setup)
    writer = _writer(built_in, _reviewer_of(setup), setup.device)
    generator = _generator(setup.generator_model, setup.generator_url, setup.generator_key)
    author = _author(design, setup.device) if design else None
    return (writer.write(request, generator, author) for request in requests)


def _panel(setup: Setup) -> Panel:
    def scorer(task: designs.Task, name: str | None) -> Scorer | None:
        return _scorer(task, _Folder.at(name), setup.device) if name else None

    scorers = scorer("defects", setup.defect_model), scorer("patches", setup.patch_model)
    return Panel(_reviewer_of(setup), *scorers)


def _vectors(setup: Setup, request: VectorRequest) -> list[list[float]]:
    if setup.vector_model:
        return _embedder(_Folder.at(setup.vector_model), setup.device)(request.changes)
    return _reviewer_of(setup).vectors(request.changes).tolist()


def _graphs(setup: Setup, task: Task) -> Sequence[Graph]:
    """Messages need the review model too: its CCRep helps to rank them."""
    folders: list[_Folder | None]
    if task == "messages":
        folders = [*_message_folders(setup)]
    else:
        names = setup.defect_model, setup.patch_model, setup.vector_model
        folders = [_Folder.at(name) for name in names if name]
    graphs = [graph for folder in folders if folder for graph in _graphs_in(folder, task)]
    return [*_graphs_in(_Folder.at(setup.review_model), "review"), *graphs]


def _message_folders(setup: Setup) -> tuple[_Folder | None, _Folder]:
    """A design only proposes subjects. The built-in model styles and rates them."""
    named = _Folder.at(setup.message_model)
    return (named, _Folder.at(WEIGHTS / "messages")) if _is_design(named) else (None, named)


def _reviewer_of(setup: Setup) -> Reviewer:
    folder = _Folder.at(setup.review_model)
    if _is_design(folder):
        setting = SETTING_FOR[designs.read_design(folder.path).task]
        raise CcrepError(f"{folder.path} is no `review_model`; name it in `{setting}` instead")
    return _reviewer(folder, setup.device)


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix in (".json", ".safetensors"))


@lru_cache(maxsize=8)
def _is_design(folder: _Folder) -> bool:
    return designs.is_design(folder.path)


@lru_cache(maxsize=8)
def _weights_hash(folder: _Folder) -> str:
    return fingerprint(*_files(folder.path))


@lru_cache(maxsize=8)
def _graphs_in(folder: _Folder, task: Task) -> Sequence[Graph]:
    if _is_design(folder):
        return design_graphs(folder.path)
    return [decoder_graph(folder.path)] if task == "messages" else review_graphs(folder.path)


@lru_cache(maxsize=2)
def _writer(folder: _Folder, reviewer: Reviewer, device: str) -> Writer:
    return Writer(folder.path, reviewer, _engine(device))


@lru_cache(maxsize=1)
def _reviewer(folder: _Folder, device: str) -> Reviewer:
    return Reviewer(folder.path, _engine(device))


@lru_cache(maxsize=1)
def _author(folder: _Folder, device: str) -> Author:
    return Author(folder.path, _engine(device))


@lru_cache(maxsize=2)
def _scorer(task: designs.Task, folder: _Folder, device: str) -> Scorer:
    return Scorer(task, folder.path, _engine(device))


@lru_cache(maxsize=1)
def _embedder(folder: _Folder, device: str) -> Embedder:
    return Embedder(folder.path, _engine(device))
