"""From the names on a command line to a trial between them."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ccrep_core.errors import CcrepError
from ccrep_core.evaluation.designs import (
    Trial,
    answers_in_folds,
    answers_of,
    folds_of,
    rows_to_test,
    suggestions_for,
)
from ccrep_core.models.engine import choose_engine
from ccrep_core.models.saved import read_arrays
from ccrep_core.settings import Settings
from ccrep_core.tasks.designs.config import Design, LapredictDesign, Task, is_design, read_design
from ccrep_core.tasks.designs.example import Example, checksums
from ccrep_core.training.designs.data import Data, Row
from ccrep_core.training.designs.presets import PRESETS

_IN_USE = "messages"  # The message model that the settings name.


def held_out_trial(
    names: Sequence[str], data: Data, split: str | None, settings: Settings
) -> Trial:
    """Each name is a trained folder, or `messages`."""
    task, rows = _rows_for([None if name == _IN_USE else _trained(name) for name in names], data)
    examples = rows_to_test(rows, split)
    if split is None and all(row.split == "train" for row in rows):
        for name in names:
            _refuse_own_rows(Path(name), examples)
    answers = {
        name: suggestions_for(examples, settings)
        if name == _IN_USE
        else answers_of(Path(name), examples, choose_engine(settings.device))
        for name in names
    }
    return Trial(task, examples, np.zeros(len(examples), int), answers)


def folded_trial(
    names: Sequence[str],
    design_of: Callable[[str | Design], Design],
    data: Data,
    count: int,
    group_by: str | None,
    settings: Settings,
) -> Trial:
    """Each name is a preset, or a trained folder whose settings are used again."""
    designs = {name: design_of(name if name in PRESETS else _trained(name)) for name in names}
    task, rows = _rows_for([*designs.values()], data)
    examples, folds = [row.example for row in rows], folds_of(rows, count, group_by)
    engine = choose_engine(settings.device)
    answers = {
        name: answers_in_folds(one, examples, folds, engine) for name, one in designs.items()
    }
    return Trial(task, examples, folds, answers)


def _refuse_own_rows(folder: Path, examples: Sequence[Example]) -> None:
    if (folder / "trained_on.safetensors").is_file():
        own = read_arrays(folder, "trained_on")["rows"]
        if np.isin(checksums(examples), own).mean() > 0.5:
            raise CcrepError(
                f"{folder} was trained on these rows; give others, use --folds,"
                " or score them anyway with --split train"
            )


def _trained(name: str) -> Design:
    if not Path(name).is_dir():
        remedy = "train it first, or add --folds" if name in PRESETS else "name a trained folder"
        raise CcrepError(f"there is no folder {name}; {remedy}")
    if not is_design(Path(name)):
        raise CcrepError(f"{name} is like a shipped model; name it in the settings to measure it")
    return read_design(Path(name))


def _rows_for(designs: Sequence[Design | None], data: Data) -> tuple[Task, list[Row]]:
    task, *others = {design.task if design else "messages" for design in designs}
    if others:
        raise CcrepError("those two models are for different tasks, so they cannot be compared")
    with_code = not all(isinstance(design, LapredictDesign) for design in designs)
    return task, data.read(task, with_code=with_code)
