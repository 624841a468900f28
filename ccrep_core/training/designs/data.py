"""Reads examples from a data file, or from the output of `ccrep mine`."""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from ccrep_core.change.gitdiff import read_commits
from ccrep_core.change.model import Change
from ccrep_core.change.patch import parse_patch
from ccrep_core.change.spacing import is_spaced_diff, parse_spaced_diff
from ccrep_core.errors import CcrepError
from ccrep_core.tasks.designs.config import Task
from ccrep_core.tasks.designs.example import Example
from ccrep_core.training.mine_messages import MessageRow
from ccrep_core.training.mine_reviews import ReviewRow
from ccrep_core.training.repositories import Project, clone_folder
from ccrep_core.training.rows import Fields, at_line, numbered_fields, read_rows

_SPLITS = {
    **dict.fromkeys(["", "train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "valid"),
    **dict.fromkeys(["dev", "test"], "test"),
}


class Row(NamedTuple):
    """`split` is `train`, `valid` or `test`. A row can be picked or grouped by its `fields`."""

    example: Example
    split: str
    fields: Fields


class _Written(Struct):
    diff: str | None = None
    repo: str | None = None
    commit: Annotated[str, Meta(pattern="^([0-9a-fA-F]{40}|[0-9a-fA-F]{64})$")] | None = None
    la: Annotated[int, Meta(ge=0)] | None = None
    message: str | None = None
    label: bool | None = None
    correct: bool | None = None
    defective: bool | None = None
    split: str = ""


@dataclass(frozen=True)
class Data:
    """The rows at `path` whose fields have the values in `where`; at `most` so many a split."""

    path: Path
    where: Sequence[tuple[str, str]] = ()
    most: int | None = None
    clones: str = "{owner}/{name}"

    def read(self, task: Task, *, with_code: bool = True) -> list[Row]:
        """Without code, the count of added lines in the field `la` is enough."""
        rows = [*self._mined(task)] if self.path.is_dir() else self._written(task, with_code)
        if not rows:
            raise CcrepError(
                f"{self.path} has no rows for {task}" + " that --where picks" * bool(self.where)
            )
        return rows

    def _written(self, task: Task, with_code: bool) -> list[Row]:
        found = []
        for line, fields in numbered_fields(self.path):
            if self._picks(fields):
                with at_line(line, self.path):
                    row = msgspec.convert(fields, _Written, strict=False)
                    found.append((_split(row.split), line, row, fields))
        found = [found[place] for place in self._sample([split for split, *_ in found])]
        commits = self._commits([row for _, _, row, _ in found if with_code or row.la is None])
        rows = []
        for split, line, row, fields in found:
            with at_line(line, self.path):
                if example := _example(row, task, commits, with_code):
                    rows.append(Row(example, split, fields))
        return rows

    def _commits(self, rows: Sequence[_Written]) -> dict[str, tuple[str, Change]]:
        """The message and the change of each commit that a row names instead of giving a diff."""
        named = sorted(
            {(r.repo, r.commit.lower()) for r in rows if r.repo and r.commit and not r.diff}
        )
        commits = {}
        for name, own in groupby(named, lambda pair: pair[0]):
            repository = Project(name, clone_folder(self.clones, name), "HEAD", "train").open()
            for commit, change in read_commits(repository, [sha for _, sha in own], context=3):
                commits[commit.sha] = commit.message, change
        return commits

    def _mined(self, task: Task) -> Iterator[Row]:
        files = sorted(
            self.path.glob(f"{'messages' if task == 'messages' else 'review'}/*/*.jsonl")
        )
        rows = [
            Row(example, _split(path.parent.name), fields)
            for path in files
            for repository, example in _mined_examples(path, task)
            if self._picks(fields := {"repository": repository, "split": path.parent.name})
        ]
        return (rows[place] for place in self._sample([row.split for row in rows]))

    def _picks(self, fields: Fields) -> bool:
        return all(
            json.dumps(fields.get(name.lower()), ensure_ascii=False).strip('"').lower()
            == value.lower()
            for name, value in self.where
        )

    def _sample(self, splits: Sequence[str]) -> list[int]:
        chosen = []
        for split in set(splits):
            places = [place for place, own in enumerate(splits) if own == split]
            chosen += random.Random(0).sample(places, min(self.most or len(places), len(places)))
        return sorted(chosen)


def _split(name: str) -> str:
    if split := _SPLITS.get(name.strip().lower()):
        return split
    raise CcrepError(f"its split is {name!r}; use train, valid or test")


def _example(
    row: _Written, task: Task, commits: dict[str, tuple[str, Change]], with_code: bool
) -> Example | None:
    """None for a commit that is in no clone, or that changes nothing."""
    message, change = row.message or "", Change(())
    if row.diff and row.diff.strip():
        change = (parse_spaced_diff if is_spaced_diff(row.diff) else parse_patch)(row.diff)
    elif row.la is None or with_code:
        if not row.commit:
            raise CcrepError("it needs a `diff`, or a `repo` and a `commit`")
        own_message, change = commits.get(row.commit.lower(), ("", change))
        if not change.files:
            return None
        message = message or own_message
    named, name = (row.correct, "correct") if task == "patches" else (row.defective, "defective")
    label = row.label if named is None else named
    if task == "messages":
        if not (message := message.strip().partition("\n")[0].strip()):
            raise CcrepError("it needs a `message`")
    elif label is None:
        raise CcrepError(f"it needs `{name}` or `label`, as true or false")
    return Example(change, change.added if row.la is None else row.la, message, bool(label))


def _mined_examples(path: Path, task: Task) -> Iterator[tuple[str, Example]]:
    if task == "messages":
        for commit in read_rows(path, MessageRow):
            change = commit.brief.change
            yield commit.repository, Example(change, change.added, commit.subject)
        return
    for row in read_rows(path, ReviewRow):
        label, dossier = row.held if task == "patches" else row.defective, row.dossier
        if label is not None and not row.is_branch:
            yield (
                row.repository,
                Example(dossier.change, dossier.shape.added, dossier.description, label),
            )
