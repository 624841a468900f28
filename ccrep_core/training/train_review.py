"""Trains the review models in stages, each of which corrects the one before."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ccrep_core.errors import CcrepError
from ccrep_core.models.calibration import quantiles_of
from ccrep_core.models.change_reader import ChangeReader
from ccrep_core.models.engine import Engine
from ccrep_core.models.saved import write_arrays, write_config
from ccrep_core.models.trees import Array, Trees
from ccrep_core.tasks.encoding import encoder_graph
from ccrep_core.tasks.review.config import ReviewConfig
from ccrep_core.tasks.review.dossier import Dossier
from ccrep_core.tasks.review.features import hunk_features
from ccrep_core.tasks.review.heads import Features, Heads, SizeAndTrees, probe_inputs, with_one
from ccrep_core.tasks.review.reading import Reader, Tokenized
from ccrep_core.training.boosting import fit_trees
from ccrep_core.training.encoding_cache import CachedEncoder
from ccrep_core.training.linear import fit_logistic, out_of_fold
from ccrep_core.training.mine_reviews import ReviewRow
from ccrep_core.training.review_sample import sample_rows
from ccrep_core.training.tested_patches import JudgedPatch
from ccrep_core.training.train_reader import Targets, run_reader, train_reader
from ccrep_core.training.trainer import Schedule, new_accelerator

_TRAIN_READ, _VALID_READ = 14_000, 3_500
_FEWEST_RANGES = 200


@dataclass(frozen=True)
class Read:
    """Dossiers with what CCRep makes of them."""

    features: Features
    outcomes: Array
    vectors: Array


def train_review(
    config: ReviewConfig,
    train: Sequence[ReviewRow],
    valid: Sequence[ReviewRow],
    patches: Sequence[JudgedPatch],
    schedule: Schedule,
    engine: Engine,
    checkpoint: Path,
    folder: Path,
) -> None:
    frozen = Reader(config, CachedEncoder(engine, encoder_graph(config.backbone, config.layers)))

    def tokenized(dossiers: Sequence[Dossier]) -> list[Tokenized]:
        return [frozen.tokenize(dossier.change, dossier.description) for dossier in dossiers]

    def read(dossiers: Sequence[Dossier]) -> Read:
        return Read(Features(dossiers), *_verdicts(reader, frozen, tokenized(dossiers)))

    features, labels = Features([row.dossier for row in train]), labels_of(train)
    is_commit = np.array([not row.is_branch for row in train])
    risk = _size_and_trees(features, np.where(is_commit, labels[:, 0], np.nan), leaves=15)
    holding = _size_and_trees(features, labels[:, 1], leaves=6)
    offsets = np.column_stack([risk(features), holding(features)])

    sample = sample_rows(train, _TRAIN_READ)
    picked = [train[place] for place in sample.places]
    reader = train_reader(
        config,
        frozen,
        tokenized([row.dossier for row in picked]),
        Targets(
            [r.subject for r in picked],
            labels[sample.places],
            offsets[sample.places],
            sample.weights,
        ),
        schedule,
        checkpoint,
        new_accelerator(),
    )

    # How far to trust each part is settled on repositories that none of them has seen.
    sample = sample_rows(valid, _VALID_READ)
    unseen, judged = (
        read([valid[p].dossier for p in sample.places]),
        read([p.dossier for p in patches]),
    )
    unseen_labels = labels_of(valid)[sample.places]
    probe, correctness_blend = _correctness(
        holding, unseen, unseen_labels[:, 1], sample.weights, judged, patches
    )
    ranges = (features.commits > 1) & ~np.isnan(labels[:, 0])
    range_inputs = with_one(offsets[ranges, 0], np.log(features.commits[ranges]))
    range_blend, range_risks = np.array([1.0, 0, 0]), offsets[:, 0]
    if ranges.sum() >= _FEWEST_RANGES:
        range_blend = fit_logistic(range_inputs, labels[ranges, 0])
        range_risks = range_inputs @ range_blend
    heads = Heads(
        risk=risk,
        holding=holding,
        hunks=_hunk_trees(train),
        usual_size=features.sizes[is_commit].mean(axis=0),
        risk_blend=_risk_blend(risk, unseen, unseen_labels[:, 0], sample.weights),
        range_blend=range_blend,
        probe=probe,
        correctness_blend=correctness_blend,
        commit_quantiles=np.array(quantiles_of(offsets[is_commit & ~np.isnan(labels[:, 0]), 0])),
        range_quantiles=np.array(quantiles_of(range_risks)),
        usual_correctness=np.array(np.nanmean(labels[:, 1])),
    )
    write_config(folder, config)
    write_arrays(
        folder, "ccrep", {n: t.half().cpu().numpy() for n, t in reader.state_dict().items()}
    )
    heads.save(folder)


def labels_of(rows: Sequence[ReviewRow]) -> Array:
    """`[rows, 2]`: defective and held, NaN where unknown."""
    return np.array([(row.defective, row.held) for row in rows], float)


def probe_freedom(features: Features, vectors: Array) -> Array:
    """A few telling features get far more say than each of many encoder dimensions."""
    return np.r_[np.full(features.fit.shape[1], 0.15), np.full(vectors.shape[1], 0.017)]


def _known(labels: Array) -> Array:
    known = ~np.isnan(labels)
    if len(set(labels[known])) < 2:
        raise CcrepError("the mined rows hold too few fixes to learn from; mine more repositories")
    return known


def _size_and_trees(features: Features, labels: Array, leaves: int) -> SizeAndTrees:
    known = _known(labels)
    sizes, rows = features.sizes[known], features.rows[known]
    slopes = fit_logistic(sizes, labels[known])
    # Random thresholds carry over to other repositories better than the best ones do.
    trees = fit_trees(
        rows,
        labels[known],
        300,
        offsets=sizes @ slopes,
        num_leaves=leaves,
        learning_rate=0.04,
        extra_trees=True,
        feature_fraction=0.5,
    )
    return SizeAndTrees(slopes, trees)


def _hunk_trees(rows: Sequence[ReviewRow]) -> Trees:
    examples = [
        (hunk_features(row.dossier, hunk), place in row.defective_hunks)
        for row in rows
        if row.defective is not None and not row.is_branch
        for place, hunk in enumerate(row.dossier.hunks[:40])
        if hunk.written
    ]
    inputs, labels = map(np.array, zip(*examples, strict=True))
    return fit_trees(inputs, labels, 150, num_leaves=15, extra_trees=True)


@torch.no_grad()
def _verdicts(
    reader: ChangeReader, frozen: Reader, changes: Sequence[Tokenized]
) -> tuple[Array, Array]:
    batches = [
        run_reader(reader, frozen.read(changes[start : start + 16]))
        for start in range(0, len(changes), 16)
    ]
    outcomes = torch.cat([batch.outcomes for batch in batches])
    vectors = torch.cat([torch.hstack([batch.vector, batch.pooled]) for batch in batches])
    return outcomes.float().cpu().numpy(), vectors.float().cpu().numpy()


def _risk_blend(risk: SizeAndTrees, unseen: Read, labels: Array, weights: Array) -> Array:
    """CCRep's correction, centred, so that the level stays the training repositories'."""
    known = _known(labels)
    inputs = with_one(risk(unseen.features), unseen.outcomes[:, 0])[known]
    of_trees, of_ccrep, _ = fit_logistic(inputs, labels[known], weights=weights[known])
    trust = np.clip(of_ccrep / of_trees, 0, 1)
    return trust * np.array([1, -np.average(inputs[:, 1], weights=weights[known])])


def _correctness(
    holding: SizeAndTrees,
    unseen: Read,
    held: Array,
    weights: Array,
    judged: Read,
    patches: Sequence[JudgedPatch],
) -> tuple[Array, Array]:
    """One ranking for mined fixes and tested patches together, calibrated on the mined fixes."""
    passed, bugs = np.array([p.correct for p in patches]), np.array([p.bug for p in patches])
    inputs = probe_inputs(judged.features, judged.vectors)
    freedom = probe_freedom(judged.features, judged.vectors)
    probe = fit_logistic(inputs, passed, freedom=freedom)
    known = _known(held)
    mined = np.column_stack(
        [
            holding(unseen.features),
            unseen.outcomes[:, 1],
            probe_inputs(unseen.features, unseen.vectors) @ probe,
        ]
    )[known]
    tested = np.column_stack(
        [
            holding(judged.features),
            judged.outcomes[:, 1],
            out_of_fold(inputs, passed, bugs, freedom),
        ]
    )
    is_tested = np.r_[np.zeros(len(mined)), np.ones(len(tested))]
    # Each kind of row gets half of the say, and an intercept of its own.
    shares = np.r_[weights[known] / weights[known].sum(), np.full(len(tested), 1 / len(tested))]
    both = with_one(np.vstack([mined, tested]), is_tested)
    blend = fit_logistic(both, np.r_[held[known], passed], weights=shares)[:3].clip(min=0)
    slope, shift = fit_logistic(with_one(mined @ blend), held[known], weights=weights[known])
    return probe, np.append(slope * blend, shift)
