"""Turns repositories into rows for training and measuring. A finished file is not mined again."""

from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from ccrep_core.history.timeline import Timeline
from ccrep_core.settings import DEFAULT_WINDOW
from ccrep_core.training.mine_messages import mine_messages
from ccrep_core.training.mine_reviews import commits_too_young, mine_reviews
from ccrep_core.training.repositories import Project
from ccrep_core.training.rows import write_rows

_MESSAGE_COMMITS = 2500
_MESSAGE_ROWS = {"train": 1100, "valid": 250}
_LABELLED_COMMITS = 1500


def mine(projects: Sequence[Project], tasks: Sequence[str], folder: Path) -> None:
    for project in (progress := tqdm(projects, unit="repository")):
        progress.set_description(project.name)
        for task in tasks:
            path = folder / task / project.split / (project.name.replace("/", "+") + ".jsonl")
            if not path.exists():
                {"messages": _mine_messages, "review": _mine_reviews}[task](project, path)


def _mine_messages(project: Project, path: Path) -> None:
    if project.split in _MESSAGE_ROWS:
        repository = project.open()
        head = repository.resolve(project.head)
        timeline = Timeline(repository, head, _MESSAGE_COMMITS, DEFAULT_WINDOW)
        write_rows(path, mine_messages(project.name, timeline, _MESSAGE_ROWS[project.split]))


def _mine_reviews(project: Project, path: Path) -> None:
    repository = project.open()
    head = repository.resolve(project.head)
    length = commits_too_young(repository, head) + _LABELLED_COMMITS
    timeline = Timeline(repository, head, length, DEFAULT_WINDOW)
    write_rows(path, mine_reviews(project.name, timeline, hide_some=project.split == "train"))
