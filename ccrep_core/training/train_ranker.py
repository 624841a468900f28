"""Learns to choose among the subjects that a trained adapter proposes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge
from tqdm import tqdm

from ccrep_core.errors import CcrepError
from ccrep_core.models.trees import Array
from ccrep_core.tasks.messages.overlap import rouge_l
from ccrep_core.tasks.messages.proposer import Proposer
from ccrep_core.tasks.messages.ranking import Ranker, Weights
from ccrep_core.tasks.messages.request import MessageRequest
from ccrep_core.training.linear import fit_logistic
from ccrep_core.training.mine_messages import MessageRow
from ccrep_core.training.repositories import read_table

TRUTH_LABELS = Path(__file__).with_name("truth_labels.tsv")

_FEWEST_LABELS = 200
_TRUTH_FREEDOM = 0.1

Labels = Mapping[str, Mapping[str, bool]]  # By commit and subject: does it state nothing false?


@dataclass(frozen=True)
class Contest:
    """One commit's candidates with their ROUGE-L, and its labelled subjects with their labels."""

    candidates: Sequence[tuple[Weights, float]]
    labelled: Sequence[tuple[Weights, bool]]


def read_truth_labels() -> Labels:
    labels: dict[str, dict[str, bool]] = {}
    for commit, subject, true in read_table(TRUTH_LABELS, ["commit", "subject", "true"]):
        labels.setdefault(commit, {})[subject] = true == "1"
    return labels


def hold_contests(proposer: Proposer, rows: Sequence[MessageRow], labels: Labels) -> list[Contest]:
    contests = []
    for row in tqdm(rows, "ranker"):
        proposals = proposer.propose(MessageRequest(row.brief, row.convention))
        candidates = [
            (proposals.signals(candidate), rouge_l(candidate.subject, row.subject))
            for candidate in proposals.usual()
        ]
        truths = labels.get(row.sha[:12], {})
        rated = proposals.drafter.score(list(truths)) if truths else []
        contests.append(
            Contest(candidates, [(proposals.signals(c), truths[c.subject]) for c in rated])
        )
    return contests


def fit_ranker(contests: Sequence[Contest], inherited_truth: Weights | None = None) -> Ranker:
    """With too few labelled commits among the contests, `inherited_truth` stands."""
    labelled = [pair for contest in contests for pair in contest.labelled]
    if inherited_truth and len(labelled) < _FEWEST_LABELS:
        return Ranker(fit_overlap(contests), inherited_truth)
    names, rows, truths = _table(labelled)
    inputs = np.column_stack([rows, np.ones(len(rows))])
    weights = fit_logistic(inputs, truths, freedom=_TRUTH_FREEDOM)
    return Ranker(fit_overlap(contests), dict(zip([*names, "bias"], weights, strict=True)))


def fit_overlap(contests: Sequence[Contest], names: Sequence[str] | None = None) -> Weights:
    """Each candidate is compared with its rivals alone: how hard the commit is does not matter."""
    tables = [_table(contest.candidates, names) for contest in contests if contest.candidates]
    if not tables:
        raise CcrepError("the adapter writes no usable subject yet; raise --examples to train on")
    rows = np.vstack([rows - rows.mean(axis=0) for _, rows, _ in tables])
    gains = np.concatenate([scores - scores.mean() for _, _, scores in tables])
    spread = rows.std(axis=0) + 1e-6
    model = Ridge(alpha=0.05 * len(rows), fit_intercept=False).fit(rows / spread, gains)
    return dict(zip(tables[0][0], model.coef_ / spread, strict=True))


def _table(
    examples: Sequence[tuple[Weights, float]], names: Sequence[str] | None = None
) -> tuple[Sequence[str], Array, Array]:
    names = names or list(examples[0][0])
    rows = np.array([[signals[name] for name in names] for signals, _ in examples], float)
    return names, rows, np.array([target for _, target in examples], float)
