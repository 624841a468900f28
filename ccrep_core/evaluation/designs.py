"""Measures trained designs on rows of a data set, or trains them anew in folds."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from tqdm import tqdm

from ccrep_core import service
from ccrep_core.errors import CcrepError
from ccrep_core.evaluation.measures import (
    Measures,
    figures_of,
    label_measures,
    message_measures,
    paired_bootstrap,
)
from ccrep_core.folders import cache_folder
from ccrep_core.hashing import digest
from ccrep_core.models.engine import Engine
from ccrep_core.models.trees import Array, sigmoid
from ccrep_core.settings import Settings
from ccrep_core.tasks.designs.config import CCRepDesign, Design, Task, read_design
from ccrep_core.tasks.designs.example import Example
from ccrep_core.tasks.designs.loading import design_graphs, load_system
from ccrep_core.training.designs.data import Row
from ccrep_core.training.designs.training import train_design
from ccrep_core.training.encoding_cache import CachedEncoder

_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Trial:
    """Each system's answer for each example: a logit, or its first message."""

    task: Task
    examples: Sequence[Example]
    folds: Array
    answers: Mapping[str, Sequence[Any]]

    def figures(self) -> dict[str, object]:
        """One system's figures, or two systems' with the first one's lead."""
        measures = {name: self._measures(answers) for name, answers in self.answers.items()}
        figures = {name: figures_of(own, self.folds) for name, own in measures.items()}
        if len(measures) == 1:
            return {"rows": len(self.examples), **figures.popitem()[1]}
        first, second = measures.values()
        lead = paired_bootstrap(first, second, self.folds, 2 * self.folds + self._labels())
        return {"rows": len(self.examples), "systems": figures, "paired_bootstrap": lead}

    def rows(self) -> list[dict[str, object]]:
        """For messages, these are what `--outputs` reads."""
        named = (
            dict(zip(self.answers, own, strict=True))
            for own in zip(*self.answers.values(), strict=True)
        )
        return [
            {"reference": example.message, "outputs": answers}
            if self.task == "messages"
            else {
                "label": example.label,
                "outputs": {k: float(sigmoid(v)) for k, v in answers.items()},
            }
            for example, answers in zip(self.examples, named, strict=True)
        ]

    def _labels(self) -> Array:
        return np.array([example.label for example in self.examples])

    def _measures(self, answers: Sequence[Any]) -> Measures:
        if self.task == "messages":
            references = [example.message for example in self.examples]
            return message_measures(answers, references, [e.change for e in self.examples])
        labels = self._labels()
        if any(len(set(labels[self.folds == fold])) < 2 for fold in np.unique(self.folds)):
            raise CcrepError("the test rows all have one label; use more rows, or fewer folds")
        return label_measures(np.array(answers), labels)


def rows_to_test(rows: Sequence[Row], split: str | None) -> list[Example]:
    """By default, those of the last of train, valid and test that has any."""
    present = {row.split for row in rows}
    split = split or next(name for name in ("test", "valid", "train") if name in present)
    if split not in present:
        raise CcrepError(f"there are no {split} rows; choose another --split")
    return [row.example for row in rows if row.split == split]


def answers_of(folder: Path, examples: Sequence[Example], engine: Engine) -> list[Any]:
    design, encode = read_design(folder), None
    for graph in design_graphs(folder):
        engine.prepare(graph)
        if isinstance(design, CCRepDesign) and design.frozen:
            encode = CachedEncoder(engine, graph)
    system, starts = load_system(folder, engine, encode), range(0, len(examples), _ROWS_AT_ONCE)
    answers = [
        answer
        for start in tqdm(starts, "testing", leave=False)
        for answer in system.predict(examples[start : start + _ROWS_AT_ONCE])
    ]
    return ["".join(found[:1]) for found in answers] if design.task == "messages" else answers


def suggestions_for(examples: Sequence[Example], settings: Settings) -> list[str]:
    """What `ccrep suggest --diff` gives outside a repository."""
    sources = (service.Source(example.change, "the patch") for example in tqdm(examples))
    return [service.suggest(one, settings=settings).suggestions[0].subject for one in sources]


def folds_of(rows: Sequence[Row], count: int, group_by: str | None) -> Array:
    """Each row's fold. Rows with the same `group_by` share one."""
    from sklearn.model_selection import GroupKFold

    if group_by and any(row.fields.get(group_by.lower()) is None for row in rows):
        raise CcrepError(f"some rows have no `{group_by}` to group by")
    groups = [str(row.fields[group_by.lower()]) if group_by else n for n, row in enumerate(rows)]
    if len(set(groups)) < count:
        raise CcrepError(f"there are too few {'groups' if group_by else 'rows'} for {count} folds")
    folds, splitter = np.zeros(len(rows), int), GroupKFold(count, shuffle=True, random_state=0)
    for fold, (_, unseen) in enumerate(splitter.split(folds, groups=groups)):
        folds[unseen] = fold
    return folds


def answers_in_folds(
    design: Design, examples: Sequence[Example], folds: Array, engine: Engine
) -> list[Any]:
    """Each from a model that saw only the other folds. Those are kept until all are done."""
    scratch = cache_folder("folds") / digest(
        msgspec.json.encode([design, examples, folds.tolist()])
    )
    answers: dict[int, Any] = {}
    for fold in np.unique(folds):
        seen, unseen = (np.flatnonzero(mask).tolist() for mask in (folds != fold, folds == fold))
        train_design(design, [examples[n] for n in seen], [], scratch / str(fold), engine)
        found = answers_of(scratch / str(fold), [examples[n] for n in unseen], engine)
        answers.update(zip(unseen, found, strict=True))
    shutil.rmtree(scratch)
    return [answers[place] for place in range(len(examples))]
