"""ccrep's public API, and the only place where its steps are put together.

from ccrep_core import service

change = service.staged(service.open_repository())
print(service.suggest(change).suggestions[0].subject)
print(service.review(change).defect_risk.band)
"""

import os
from pathlib import Path

from ccrep_core.change.git import Repository
from ccrep_core.change.sources import (
    Source,
    amended,
    commit,
    commit_range,
    current_work,
    patch,
    staged,
    unstaged,
)
from ccrep_core.errors import CcrepError
from ccrep_core.service.backtesting import Backtest, backtest
from ccrep_core.service.embedding import embed
from ccrep_core.service.indexing import index
from ccrep_core.service.results import Review, Suggestions
from ccrep_core.service.reviewing import review
from ccrep_core.service.suggesting import Suggester, suggest

__all__ = [
    "Backtest",
    "CcrepError",
    "Repository",
    "Review",
    "Source",
    "Suggester",
    "Suggestions",
    "amended",
    "backtest",
    "commit",
    "commit_range",
    "current_work",
    "embed",
    "index",
    "open_repository",
    "patch",
    "review",
    "staged",
    "suggest",
    "unstaged",
]


def open_repository(folder: str | os.PathLike[str] = ".") -> Repository:
    return Repository.open(Path(folder).absolute())
