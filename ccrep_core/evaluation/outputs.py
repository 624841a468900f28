"""Scores a file of messages that systems have already written."""

from pathlib import Path

import msgspec
import numpy as np

from ccrep_core.errors import CcrepError
from ccrep_core.evaluation.measures import Measures, figures_of, message_measures, paired_bootstrap
from ccrep_core.training.rows import read_rows


class Outputs(msgspec.Struct, omit_defaults=True):
    """The right message is under either name."""

    reference: str | None = None
    message: str | None = None
    outputs: dict[str, str] | None = None

    def __post_init__(self) -> None:
        if self.reference is None and self.message is None:
            raise ValueError("it needs a `reference` or a `message`")


def score_outputs(path: Path) -> dict[str, object]:
    """Each system on the rows that it answered."""
    rows = _answered(path)
    figures: dict[str, object] = {}
    for system in dict.fromkeys(name for row in rows for name in row.outputs or ()):
        own = _rows_with(rows, system)
        figures[system] = figures_of(_measures(own, system), np.zeros(len(own)))
    return figures


def compare_outputs(path: Path, first: str, second: str) -> dict[str, object]:
    rows = _rows_with(_rows_with(_answered(path), first), second)
    if not rows:
        raise CcrepError(f"no row of {path} has outputs of both {first} and {second}")
    together = np.zeros(len(rows))
    measures = _measures(rows, first), _measures(rows, second)
    return {**paired_bootstrap(*measures, together, together)}


def _answered(path: Path) -> list[Outputs]:
    if rows := [row for row in read_rows(path, Outputs) if row.outputs]:
        return rows
    raise CcrepError(f"no row of {path} has `outputs`: an object from system to message")


def _rows_with(rows: list[Outputs], system: str) -> list[Outputs]:
    return [row for row in rows if system in (row.outputs or ())]


def _measures(rows: list[Outputs], system: str) -> Measures:
    written = [(row.outputs or {})[system] for row in rows]
    return message_measures(written, [row.reference or row.message or "" for row in rows])
