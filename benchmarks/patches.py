"""Patch correctness on test-labelled patches, in five folds.

    python benchmarks/patches.py --data DATA

`probe` is the shipped model's linear probe, trained anew in each fold. `ensemble` is kernel ridge
regression over several views of a patch, whose weights each fold chooses on inner folds of its own.
No model sees a path, a header, a tool's name or indentation.
"""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import click
import numpy as np
from scipy.linalg import solve
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GroupKFold
from tqdm import tqdm

from ccrep_core.folders import WEIGHTS
from ccrep_core.models.engine import choose_engine
from ccrep_core.models.metrics import auc, auc_interval
from ccrep_core.models.trees import Array
from ccrep_core.tasks.review.dossier import Dossier
from ccrep_core.tasks.review.heads import Features, probe_inputs
from ccrep_core.tasks.review.reading import Reading
from ccrep_core.tasks.review.reviewer import prepared_reviewer
from ccrep_core.training.linear import out_of_fold
from ccrep_core.training.tested_patches import JudgedPatch, read_patches
from ccrep_core.training.train_review import probe_freedom

# These two only shape the training. Noise that a bug's patches share makes the model rank them
# against each other, and noise of each row's own is the ridge penalty.
NOISES = ("same bug", "same row")
KEYWORDS = {"if", "else", "return", "null", "None", "true", "false", "throw", "raise", "new", "not"}

Kernels = Mapping[str, Array]


def nearness(rows: Array) -> Array:
    """How alike each two rows are. No label goes into it."""
    rows = (rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-6)
    products = rows.astype(float) @ rows.T
    distances = np.diag(products)[:, None] + np.diag(products) - 2 * products
    return np.exp(-distances / np.median(distances))


def shared_terms(dossiers: Sequence[Dossier], *, nameless: bool) -> Array:
    analyzer = partial(signed_terms, nameless=nameless)
    terms = TfidfVectorizer(analyzer=analyzer, sublinear_tf=True).fit_transform(dossiers)
    return (terms @ terms.T).toarray()


def signed_terms(dossier: Dossier, nameless: bool) -> list[str]:
    terms = []
    for hunk in (hunk for file in dossier.change.files for hunk in file.hunks):
        for line in (line for line in hunk.lines if line[0] != " "):
            pieces = re.findall(r"\w+|[^\w\s]", line[1:])
            if nameless:
                pieces = ["x" if p.isidentifier() and p not in KEYWORDS else p for p in pieces]
            for size in range(1, 5 if nameless else 3):
                terms += [line[0] + " ".join(pieces[i : i + size]) for i in range(len(pieces))]
    return terms


def side_means(reading: Reading) -> Array:
    """Of the changed tokens and of all tokens, on each side."""
    codes = np.split(reading.code, [len(reading.sides[0].ids)])
    chosen = ((code, code[side.flags]) for code, side in zip(codes, reading.sides, strict=True))
    return np.concatenate([rows.mean(axis=0) for pair in chosen for rows in pair])


def attended(reading: Reading) -> Array:
    """The code, as the description's mean token attends to it."""
    code = reading.code - reading.code.mean(axis=0)
    likeness = code @ reading.description
    return softmax(likeness / (likeness.std() + 1e-6)) @ reading.code


def predict(kernels: Kernels, weights: Mapping[str, float], labels: Array, seen: Array) -> Array:
    signal = sum(weights[name] * kernels[name][:, seen] for name in kernels if name not in NOISES)
    noise = sum(weights[name] * kernels[name][np.ix_(seen, seen)] for name in NOISES)
    mean = labels[seen].mean()
    return signal @ solve(signal[seen] + noise, labels[seen] - mean, assume_a="pos") + mean


def choose_weights(kernels: Kernels, labels: Array, groups: Array, seen: Array) -> dict[str, float]:
    """One pass over the views, each weight tried on three folds of the `seen` rows."""
    folds = list(GroupKFold(3, shuffle=True, random_state=0).split(seen, groups=groups[seen]))

    def quality(weights: Mapping[str, float]) -> float:
        scores = ((predict(kernels, weights, labels, seen[a])[seen[b]], seen[b]) for a, b in folds)
        return sum(auc(found, labels[rows]) for found, rows in scores)

    weights = dict.fromkeys(kernels, 1.0) | {"same bug": 0.0}
    best = quality(weights)
    for name in kernels:
        for trial in (weights | {name: value} for value in (0.2, 4.0)):
            if (found := quality(trial)) > best:
                best, weights = found, trial
    return weights


def ensemble(kernels: Kernels, labels: Array, groups: Array) -> Array:
    scores = np.zeros(len(labels))
    for seen, unseen in GroupKFold(5, shuffle=True, random_state=0).split(labels, groups=groups):
        weights = choose_weights(kernels, labels, groups, seen)
        scores[unseen] = predict(kernels, weights, labels, seen)[unseen]
    return scores


def measure(name: str, patches: Sequence[JudgedPatch], foldings: Sequence[str]) -> None:
    engine, dossiers = choose_engine(), [patch.dossier for patch in patches]
    reviewer, features = prepared_reviewer(WEIGHTS / "review", engine), Features(dossiers)
    rows = []
    for dossier in tqdm(dossiers, name, leave=False):
        (reading,) = reviewer.read([(dossier.change, dossier.description)])
        verdict = reviewer.verdicts_on([reading])
        rows.append((verdict.vector[0], verdict.pooled[0], side_means(reading), attended(reading)))
    vectors, pooled, sides, attention = map(np.array, zip(*rows, strict=True))
    labels, bugs = np.array([p.correct for p in patches]), np.array([p.bug for p in patches])
    noises = {"same row": np.eye(len(bugs)), "same bug": bugs[:, None] == bugs}
    sparse = noises | {"terms": shared_terms(dossiers, nameless=False)}
    plain = sparse | {
        "nameless terms": shared_terms(dossiers, nameless=True),
        "features": nearness(features.fit),
        "encoder": nearness(pooled),
        "sides": nearness(sides),
        "attention": nearness(attention),
    }
    ensembles = {"ensemble without CCRep": plain, "ensemble": plain | {"CCRep": nearness(vectors)}}
    probes = {"probe without CCRep": pooled, "probe": np.hstack([vectors, pooled])}
    for folding in foldings:
        groups = bugs if folding == "grouped" else np.arange(len(bugs))
        systems = {
            system: out_of_fold(
                probe_inputs(features, x), labels, groups, probe_freedom(features, x)
            )
            for system, x in probes.items()
        }
        for system, kernels in {"TF-IDF": sparse, **ensembles}.items():
            single = {view: kernel.astype(np.float32) for view, kernel in kernels.items()}
            systems[system] = ensemble(single, labels, groups)
        for system, scores in systems.items():
            figures = (100 * x for x in (auc(scores, labels), *auc_interval(scores, labels)))
            shown = "{:.1f} ({:.1f} to {:.1f})".format(*figures)
            print(f"{name} ({len(patches):,} rows)", folding, system, shown, sep=" | ", flush=True)


@click.command(help=__doc__)
@click.option("--data", required=True, type=Path, help="The folder with the data sets.")
def main(data: Path) -> None:
    cache = read_patches(data / "cache_small.jsonl.xz", None)
    measure("cache_small", cache, ["random", "grouped"])
    agents = read_patches(data / "swe_agents.jsonl.xz", data / "swe_issues.jsonl.xz")
    measure("swe_agents", agents, ["grouped"])


if __name__ == "__main__":
    main()
