"""Patch correctness on test-labelled patches, in five folds.

    python benchmarks/patches.py --data DATA

`probe` is the shipped model's linear probe, trained anew in each fold. `ensemble` is kernel ridge
regression over the same inputs and TF-IDF, with its penalty chosen on inner folds. No model sees a
path, a header, a tool's name or indentation.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GroupKFold
from tqdm import tqdm

from ccrep_core.folders import WEIGHTS
from ccrep_core.models.engine import choose_engine
from ccrep_core.models.metrics import auc, auc_interval
from ccrep_core.models.trees import Array
from ccrep_core.tasks.review.heads import Features, probe_inputs
from ccrep_core.tasks.review.reviewer import Reviewer, prepared_reviewer
from ccrep_core.training.linear import out_of_fold
from ccrep_core.training.tested_patches import JudgedPatch, read_patches
from ccrep_core.training.train_review import probe_freedom

PENALTIES = (0.3, 1, 3, 10, 30)


def nearness(rows: Array) -> Array:
    """How alike each two rows are. No label goes into it."""
    rows = (rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-6)
    products = rows.astype(float) @ rows.T
    distances = np.diag(products)[:, None] + np.diag(products) - 2 * products
    return np.exp(-distances / np.median(distances))


def signed_terms(patch: JudgedPatch) -> list[str]:
    terms = []
    for hunk in (hunk for file in patch.dossier.change.files for hunk in file.hunks):
        for line in (line for line in hunk.lines if line[0] != " "):
            pieces = re.findall(r"\w+|[^\w\s]", line[1:])
            terms += [
                line[0] + " ".join(pieces[i : i + n]) for n in (1, 2) for i in range(len(pieces))
            ]
    return terms


def ridge_scores(kernel: Array, labels: Array, groups: Array, penalty: float | None) -> Array:
    """Each row's score from the other folds. Without a `penalty`, each fold chooses its own."""
    scores = np.zeros(len(labels))
    folds = GroupKFold(3 if penalty else 5, shuffle=True, random_state=0)
    for seen, unseen in folds.split(kernel, labels, groups):
        inner, known = kernel[np.ix_(seen, seen)], labels[seen]
        chosen = (
            penalty
            or PENALTIES[
                np.argmax(
                    [auc(ridge_scores(inner, known, groups[seen], p), known) for p in PENALTIES]
                )
            ]
        )
        weights = np.linalg.solve(inner + chosen * np.eye(len(seen)), known - known.mean())
        scores[unseen] = kernel[np.ix_(unseen, seen)] @ weights + known.mean()
    return scores


def measure(name: str, patches: Sequence[JudgedPatch], reviewer: Reviewer) -> None:
    features = Features([patch.dossier for patch in patches])
    verdicts = [reviewer.verdicts([(d.change, "")]) for d in tqdm(features.dossiers, leave=False)]
    vectors, pooled = (
        np.vstack([v.vector for v in verdicts]),
        np.vstack([v.pooled for v in verdicts]),
    )
    terms = TfidfVectorizer(analyzer=signed_terms, sublinear_tf=True).fit_transform(patches)
    text = (terms @ terms.T).toarray()
    plain = text + nearness(features.fit) + nearness(pooled)
    kernels = {
        "TF-IDF": text,
        "ensemble without CCRep": plain,
        "ensemble": plain + nearness(vectors),
    }
    probes = {"probe without CCRep": pooled, "probe": np.hstack([vectors, pooled])}
    labels, bugs = np.array([p.correct for p in patches]), np.array([p.bug for p in patches])
    for folding, groups in (("random", np.arange(len(bugs))), ("grouped", bugs)):
        systems = {
            "patch size": -np.array([d.shape.added + d.shape.removed for d in features.dossiers])
        }
        for system, rows in probes.items():
            inputs, freedom = probe_inputs(features, rows), probe_freedom(features, rows)
            systems[system] = out_of_fold(inputs, labels, groups, freedom)
        systems |= {system: ridge_scores(k, labels, groups, None) for system, k in kernels.items()}
        for system, scores in systems.items():
            figures = (100 * x for x in (auc(scores, labels), *auc_interval(scores, labels)))
            shown = "{:.1f} ({:.1f} to {:.1f})".format(*figures)
            print(f"{name} ({len(patches):,} rows)", folding, system, shown, sep=" | ", flush=True)


@click.command(help=__doc__)
@click.option("--data", required=True, type=Path, help="The folder with the data sets.")
def main(data: Path) -> None:
    reviewer = prepared_reviewer(WEIGHTS / "review", choose_engine())
    for name, issues in (("cache_small", None), ("swe_agents", data / "swe_issues.jsonl.xz")):
        measure(name, read_patches(data / f"{name}.jsonl.xz", issues), reviewer)


if __name__ == "__main__":
    main()
