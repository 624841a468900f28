"""The papers' metrics, each from 0 to 100, and the paired bootstrap between two systems."""

from collections.abc import Mapping, Sequence
from functools import cache
from types import SimpleNamespace

import numpy as np

from ccrep_core.change.model import Change
from ccrep_core.change.spacing import pieces
from ccrep_core.models.metrics import Measure, auc, mean_over, resampled
from ccrep_core.models.trees import Array
from ccrep_core.tasks.designs.example import diff_words
from ccrep_core.tasks.designs.names import Names
from ccrep_core.tasks.messages.overlap import b_norm, b_norm_words, rouge_l

Measures = Mapping[str, Measure]

_RESAMPLES = 1000
_NO_SYNONYMS = SimpleNamespace(synsets=lambda _: [])  # WordNet would be a download.


def message_measures(
    written: Sequence[str], references: Sequence[str], changes: Sequence[Change] = ()
) -> Measures:
    """Identifier recall needs the `changes`: it is of their names that the reference has."""
    measures = {
        name: _mean(np.array([*map(score, written, references)]))
        for name, score in {"bleu": b_norm, "meteor": meteor, "rouge_l": rouge_l}.items()
    }
    if changes:
        found, wanted = np.array([*map(_names_found, written, references, changes)]).T
        measures["identifier_recall"] = _ratio(found, wanted)
    return measures


def label_measures(logits: Array, labels: Array) -> Measures:
    said = logits > 0
    return {
        "accuracy": _mean(said == labels),
        "precision": _ratio(said & labels, said),
        "recall": _ratio(said & labels, labels),
        "f1": _ratio(2 * (said & labels), said.astype(int) + labels),
        "auc": lambda rows: 100 * auc(logits[rows], labels[rows]),
    }


def figures_of(measures: Measures, folds: Array) -> dict[str, float]:
    """Each measure's mean over the folds."""
    return {name: mean_over(folds, one)(np.arange(len(folds))) for name, one in measures.items()}


def paired_bootstrap(
    first: Measures, second: Measures, folds: Array, strata: Array
) -> dict[str, dict[str, object]]:
    """`p` is the share of resamples in which the first system does not lead."""
    comparison: dict[str, dict[str, object]] = {}
    for name in first:
        lead = mean_over(folds, lambda rows, name=name: first[name](rows) - second[name](rows))  # type: ignore[misc]
        leads = resampled(lead, strata, _RESAMPLES)
        comparison[name] = {
            "lead": lead(np.arange(len(folds))),
            "interval": tuple(np.percentile(leads, [2.5, 97.5]).tolist()),
            "p": float(np.mean(leads <= 0)),
        }
    return comparison


def meteor(written: str, reference: str) -> float:
    from nltk.translate.meteor_score import single_meteor_score

    words = b_norm_words(reference), b_norm_words(written)
    return single_meteor_score(*words, stemmer=_stemmer(), wordnet=_NO_SYNONYMS)


@cache
def _stemmer() -> object:
    from nltk.stem import PorterStemmer

    return SimpleNamespace(stem=cache(PorterStemmer().stem))


def _names_found(written: str, reference: str, change: Change) -> tuple[int, int]:
    names = Names(diff_words(change))
    wanted = {word for word in pieces(reference.lower()) if word in names}
    return len(wanted.intersection(pieces(written.lower()))), len(wanted)


def _mean(scores: Array) -> Measure:
    return lambda rows: 100 * float(scores[rows].mean())


def _ratio(parts: Array, wholes: Array) -> Measure:
    return lambda rows: 100 * float(parts[rows].sum() / max(wholes[rows].sum(), 1))
