"""Trains and tests every preset at its small size, and prints the figures of docs/replication.md.

    python benchmarks/papers.py --data DATA --clones PATTERN --cache FOLDER [STUDY...]

A finished run is kept in the cache and not repeated.
"""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np

from ccrep_core.cli.options import clones_option
from ccrep_core.evaluation.designs import (
    Trial,
    answers_in_folds,
    answers_of,
    folds_of,
    suggestions_for,
)
from ccrep_core.models.engine import choose_engine
from ccrep_core.settings import load_settings
from ccrep_core.tasks.designs.config import CCRepDesign, Design
from ccrep_core.training.designs.data import Data, Row
from ccrep_core.training.designs.presets import PRESETS, changed, preset_design
from ccrep_core.training.designs.training import train_design
from ccrep_core.training.repositories import read_table

BACKBONE = "answerdotai/ModernBERT-base"  # Trained on code too, and stands in for CodeBERT.
PROJECTS = ("openstack", "jdt", "go", "platform", "gerrit")
DEFECT_ROWS = 1500
LARGE_ROWS = 4000
SEEDS = (0, 1)


def small(preset: str, **changes: object) -> Design:
    design = preset_design(preset, small=True)
    if isinstance(design, CCRepDesign) and not preset.endswith("roberta"):
        changes["backbone"] = BACKBONE
    if preset.startswith("messages-copy"):  # That belongs to the FIRA data's references.
        changes["stem_verbs"] = False
    return changed(design, changes)


def family(name: str) -> list[str]:
    return [preset for preset in PRESETS if preset.startswith(name)]


def split_of(rows: Sequence[Row], split: str) -> list[Row]:
    return [row for row in rows if row.split == split]


@dataclass(frozen=True)
class Bench:
    data: Path
    clones: str
    cache: Path

    def once(self, name: str, run: Callable[[], list[Any]]) -> tuple[list[Any], float]:
        """Its answers, and the CPU minutes that it took."""
        path = self.cache / f"{name}.json"
        if not path.exists():
            start = time.process_time()
            path.write_text(json.dumps([run(), (time.process_time() - start) / 60]))
        answers, minutes = json.loads(path.read_text())
        return answers, minutes

    def held_out(self, name: str, design: Design, *parts: Sequence[Row]) -> tuple[list[Any], float]:
        def run() -> list[Any]:
            train, valid, test = ([row.example for row in part] for part in parts)
            train_design(design, train, valid, self.cache / name, choose_engine())
            return answers_of(self.cache / name, test, choose_engine())

        return self.once(name, run)

    def messages(self, *presets: str) -> Iterator[str]:
        parts = [
            Data(self.data / f"nngen.{part}.jsonl.xz", [("ccrep_subset", "true")]).read("messages")
            for part in ("train", "valid", "test")
        ]
        runs = {preset: self.held_out(preset, small(preset), *parts) for preset in presets}
        yield from report("messages", parts[2], np.zeros(len(parts[2]), int), runs, "bleu")

    def patches(
        self,
        name: str,
        presets: Sequence[str],
        group_by: str | None,
        seeds: Sequence[int],
        **changes: object,
    ) -> Iterator[str]:
        rows = Data(self.data / f"{name}.jsonl.xz", most=LARGE_ROWS).read("patches")
        folds, runs = folds_of(rows, 5, group_by), {}
        for preset in presets:
            run = partial(
                answers_in_folds,
                examples=[row.example for row in rows],
                folds=folds,
                engine=choose_engine(),
            )
            runs[preset] = joined(
                [
                    self.once(
                        f"{name}-{group_by}-{preset}-{seed}",
                        partial(run, small(preset, seed=seed, **changes)),
                    )
                    for seed in seeds
                ]
            )
        every_fold = np.concatenate([folds + 5 * n for n in range(len(seeds))])
        yield f"{name}, grouped by {group_by}"
        yield from report("patches", rows * len(seeds), every_fold, runs, "auc")

    def defects(self) -> Iterator[str]:
        presets = sorted(family("defects"), key=lambda preset: preset != "defects-line")
        runs: dict[str, list[Any]] = {preset: [] for preset in [*presets, "lapredict"]}
        tested = []
        for project in PROJECTS:
            path = self.data / "zeng_issta21.csv.gz"
            rows = Data(path, [("project", project)], DEFECT_ROWS, self.clones).read("defects")
            parts = split_of(rows, "train"), [], split_of(rows, "test")
            tested.append(parts[2])
            yield f"{project}: {len(parts[0])} rows to train on, {len(parts[2])} to test"
            for preset, own in runs.items():
                own.append(self.held_out(f"{project}-{preset}", small(preset), *parts))
        projects = np.repeat(range(len(tested)), [len(part) for part in tested])
        rows = [row for part in tested for row in part]
        yield from report("defects", rows, projects, {k: joined(v) for k, v in runs.items()}, "auc")

    def mcmd(self) -> Iterator[str]:
        listed = read_table(self.data / "repositories.tsv", ["repository", "split"])
        trained_on = {name.lower() for name, split in listed if split == "train"}
        rows = [
            row
            for row in Data(self.data / "mcmd_plus.test.jsonl.xz").read("messages")
            if row.fields["outputs"] and row.fields["repo"].lower() not in trained_on
        ]
        parts = ([row.example for row in rows[n : n + 100]] for n in range(0, len(rows), 100))
        ours = [
            self.once(f"mcmd-{n}", partial(suggestions_for, part, load_settings()))
            for n, part in enumerate(parts)
        ]
        runs = {"ccrep": joined(ours)}
        runs |= {name: ([r.fields["outputs"][name] for r in rows], 0) for name in ("COME", "RACE")}
        yield from report("messages", rows, np.zeros(len(rows), int), runs, "bleu")


def joined(runs: Sequence[tuple[list[Any], float]]) -> tuple[list[Any], float]:
    return [answer for answers, _ in runs for answer in answers], sum(time for _, time in runs)


def report(
    task: Any, rows: Sequence[Row], folds: Any, runs: dict[str, Any], main: str
) -> Iterator[str]:
    """The first system is compared with each of the others."""
    examples, first = [row.example for row in rows], next(iter(runs))
    for name, (answers, minutes) in runs.items():
        figures = Trial(task, examples, folds, {name: answers}).figures()
        line = [
            name,
            *(f"{key} {value:.4g}" for key, value in figures.items()),
            f"{minutes:.1f} min",
        ]
        if name != first:
            pair = Trial(task, examples, folds, {first: runs[first][0], name: answers})
            lead = pair.figures()["paired_bootstrap"][main]
            line.append(
                "{} leads by {:.1f} ({:.1f} to {:.1f})".format(
                    first, lead["lead"], *lead["interval"]
                )
            )
        yield " | ".join(line)


STARRED_FIRST = sorted(family("patches"), key=lambda preset: preset != "patches-hybrid")
STUDIES: dict[str, Callable[[Bench], Iterator[str]]] = {
    "lstm": lambda bench: bench.messages(*family("messages-lstm")),
    "copy": lambda bench: bench.messages(*family("messages-copy")),
    "codisum": lambda bench: bench.messages(*family("codisum")),
    "retrieval": lambda bench: bench.messages("messages-retrieval", "nngen"),
    "patches": lambda bench: bench.patches("cache_small", STARRED_FIRST, None, SEEDS),
    "grouped": lambda bench: bench.patches("cache_small", STARRED_FIRST[:1], "bug", [0]),
    "large": lambda bench: bench.patches("cache_large", STARRED_FIRST[:1], None, [0], epochs=1),
    "large-grouped": lambda bench: bench.patches(
        "cache_large", STARRED_FIRST[:1], "bug", [0], epochs=1
    ),
    "defects": Bench.defects,
    "mcmd": Bench.mcmd,
}


@click.command(help=__doc__)
@click.argument("studies", nargs=-1, type=click.Choice(list(STUDIES)))
@click.option("--data", required=True, type=Path, help="The folder with the papers' data sets.")
@click.option("--cache", required=True, type=Path)
@clones_option
def main(studies: Sequence[str], data: Path, cache: Path, clones: str) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    for study in studies or STUDIES:
        for line in STUDIES[study](Bench(data, clones, cache)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
