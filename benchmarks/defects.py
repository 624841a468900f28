"""Defect prediction on the CCRep paper's five projects, with their split and their labels.

    python benchmarks/defects.py --data DATA --clones PATTERN --cache FOLDER

Each project gets its own model, made as the shipped one is: a line through the change's size, and
trees that correct it. `--inner` measures on the last fifth of the training rows instead, which is
where the settings were chosen.
"""

import csv
import gzip
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import click
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict
from tqdm import tqdm

from ccrep_core.change.gitdiff import read_commits
from ccrep_core.change.words import words
from ccrep_core.cli.options import clones_option
from ccrep_core.folders import WEIGHTS
from ccrep_core.history.past import Past
from ccrep_core.models.engine import choose_engine
from ccrep_core.models.metrics import interval, mean_auc
from ccrep_core.models.trees import Array, sigmoid
from ccrep_core.service.backtesting import by_size, ranking_of
from ccrep_core.tasks.review.dossier import dossier_of
from ccrep_core.tasks.review.heads import Features
from ccrep_core.tasks.review.reviewer import Reviewer, prepared_reviewer
from ccrep_core.training.boosting import fit_trees
from ccrep_core.training.linear import fit_logistic
from ccrep_core.training.repositories import Project, clone_folder

KAMEI = "ns nd nf entropy la ld lt fix ndev age nuc exp rexp sexp".split()  # noqa: SIM905
SYSTEMS = ("lines added", "without CCRep", "ccrep")

Row = dict[str, str]
Table = dict[str, Array]


@dataclass(frozen=True)
class Outcome:
    labels: Array
    added: Array
    scores: dict[str, Array]


def read_repository(name: str, rows: Sequence[Row], clones: str, reviewer: Reviewer) -> Table:
    """What the models read of each commit. One that git cannot show is left out."""
    repository = Project(name, clone_folder(clones, name), "HEAD", "dev").open()
    by_commit = {row["commit"]: row for row in rows}
    columns: dict[str, list[object]] = {}
    for commit, change in tqdm(
        read_commits(repository, list(by_commit), context=3), name, len(rows)
    ):
        if not change.files:
            continue
        row, dossier = by_commit[commit.sha], dossier_of(change, commit.message, "", Past([]))
        features, verdicts = Features([dossier]), reviewer.verdicts([(dossier.change, "")])
        paths = [word for file in change.files[:50] for word in words(file.path)]
        cells = {
            "label": row["label"] == "1",
            "is_test": row["split"] == "test",
            "time": int(row["unix_time"]),
            "kamei": [float(row[name]) for name in KAMEI],
            "features": features.rows[0],
            "sizes": features.sizes[0],
            "shipped": reviewer.heads.risk(features)[0],
            "text": " ".join([*words(dossier.description), *(f"path_{w}" for w in paths)])[:1500],
            "vector": np.r_[verdicts.vector[0], verdicts.pooled[0]].astype(np.float16),
        }
        for key, cell in cells.items():
            columns.setdefault(key, []).append(cell)
    return {key: np.array(cells) for key, cells in columns.items()}


def stacked(model: Ridge | LogisticRegression, inputs: Array, targets: Array, seen: Array) -> Array:
    """A sparse or wide model's score as one column. A training row's comes from other folds."""
    method = "predict" if isinstance(model, Ridge) else "decision_function"
    scores = getattr(model.fit(inputs[seen], targets[seen]), method)(inputs)
    scores[seen] = cross_val_predict(model, inputs[seen], targets[seen], cv=KFold(5), method=method)
    return scores


def predict(table: Table, seen: Array, unseen: Array) -> Outcome:
    labels = table["label"]
    baseline = table["sizes"] @ fit_logistic(table["sizes"][seen], labels[seen])
    tfidf = TfidfVectorizer(min_df=3, sublinear_tf=True).fit(table["text"][seen])
    text = stacked(LogisticRegression(max_iter=300), tfidf.transform(table["text"]), labels, seen)
    vectors = table["vector"].astype(np.float32)
    vectors = (vectors - vectors[seen].mean(axis=0)) / vectors[seen].std(axis=0)
    code = stacked(Ridge(alpha=30_000), vectors, labels - sigmoid(baseline), seen)
    plain = np.column_stack([table["kamei"], table["features"], table["shipped"], text])
    added = table["kamei"][:, KAMEI.index("la")]
    scores = [by_size(added)]
    for rows in (plain, np.column_stack([plain, code])):
        settings = {"learning_rate": 0.02, "extra_trees": True, "feature_fraction": 0.5}
        trees = fit_trees(
            rows[seen],
            labels[seen],
            400,
            offsets=baseline[seen],
            num_leaves=15,
            min_data_in_leaf=30,
            **settings,
        )
        scores.append(sigmoid(baseline + trees(rows.astype(np.float32))))
    named = {name: score[unseen] for name, score in zip(SYSTEMS, scores, strict=True)}
    return Outcome(labels[unseen], added[unseen], named)


def report(outcomes: dict[str, Outcome]) -> None:
    parts = list(outcomes.values())
    projects = np.concatenate([np.full(len(o.labels), place) for place, o in enumerate(parts)])
    labels = np.concatenate([outcome.labels for outcome in parts])
    print(
        f"{len(labels):,} rows",
        *outcomes,
        "mean (95%)",
        "caught in 20% of commits, lines",
        sep=" | ",
    )
    for system in SYSTEMS:
        scores = np.concatenate([outcome.scores[system] for outcome in parts])
        measure = mean_auc(scores, labels, projects)
        rankings = [ranking_of(o.scores[system], o.labels, o.added) for o in parts]
        low, high = interval(measure, 2 * projects + labels)
        caught = np.mean([ranking.caught_in_a_fifth for ranking in rankings], axis=0)
        mean = f"{measure(np.arange(len(labels))):.1f} ({low:.1f} to {high:.1f})"
        aucs = (f"{100 * ranking.auc:.1f}" for ranking in rankings)
        print(system, *aucs, mean, "{:.0%}, {:.0%}".format(*caught), sep=" | ")


@click.command(help=__doc__)
@click.option("--data", required=True, type=Path, help="The folder with zeng_issta21.csv.gz.")
@click.option("--cache", required=True, type=Path, help="Keeps what was read of each repository.")
@click.option("--inner", is_flag=True)
@clones_option
def main(data: Path, cache: Path, inner: bool, clones: str) -> None:
    with gzip.open(data / "zeng_issta21.csv.gz", "rt") as file:
        rows = sorted((r for r in csv.DictReader(file) if r["repo"]), key=lambda r: r["repo"])
    reviewer = prepared_reviewer(WEIGHTS / "review", choose_engine())
    cache.mkdir(parents=True, exist_ok=True)
    tables: dict[str, list[Table]] = {}
    for (project, name), own in groupby(rows, lambda row: (row["project"], row["repo"])):
        path = cache / f"{name.replace('/', '+')}.npz"
        if not path.exists():
            np.savez_compressed(path, **read_repository(name, list(own), clones, reviewer))
        tables.setdefault(project, []).append(dict(np.load(path)))
    outcomes = {}
    for project, parts in tables.items():
        order = np.concatenate([part["time"] for part in parts]).argsort(kind="stable")
        table = {key: np.concatenate([part[key] for part in parts])[order] for key in parts[0]}
        seen, unseen = ~table["is_test"], table["is_test"]
        if inner:
            late = seen.cumsum() > 0.8 * seen.sum()
            seen, unseen = seen & ~late, seen & late
        outcomes[project] = predict(table, seen, unseen)
    report(outcomes)


if __name__ == "__main__":
    main()
