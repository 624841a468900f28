import math

import numpy as np
import pytest
from sklearn import metrics
from support import change_of

from ccrep_core.evaluation.measures import (
    figures_of,
    label_measures,
    message_measures,
    meteor,
    paired_bootstrap,
)
from ccrep_core.tasks.messages.overlap import b_norm


@pytest.mark.parametrize(
    ("written", "reference", "score"),
    [
        ("Fix max_size.", "fix max _ size .", 1),
        ("", "fix it", 0),
        ("add tests", "fix it", 0),
        ("fix", "fix the typo", math.exp(1 - 4 / 2)),
        ("fix a typo", "fix typo", (2 / 3 * 1 / 3 * 1 / 2 * 1 / 1) ** 0.25),
    ],
)
def test_b_norm(written, reference, score):
    assert b_norm(written, reference) == pytest.approx(score)


def test_meteor_matches_stems():
    assert meteor("fixing typos", "Fixed typo") == pytest.approx(1 - 0.5 * (1 / 2) ** 3)


def test_identifier_recall_counts_the_changes_names_in_the_reference():
    change = change_of("a.py", "+idleCount = readSize(other_name)")
    measures = message_measures(["use idlecount"], ["Set idleCount by readSize, fooBar"], [change])
    assert figures_of(measures, np.zeros(1))["identifier_recall"] == 50


def test_label_measures_are_scikit_learns_averaged_over_folds():
    chance = np.random.default_rng(0)
    labels, folds = chance.random(200) < 0.4, np.arange(200) % 2
    logits = chance.normal(labels - 0.5)
    for name, figure in figures_of(label_measures(logits, labels), folds).items():
        theirs = getattr(metrics, f"{name.replace('auc', 'roc_auc')}_score")
        given = logits if name == "auc" else logits > 0
        assert figure == pytest.approx(
            np.mean([100 * theirs(labels[folds == n], given[folds == n]) for n in (0, 1)])
        )


def test_a_paired_bootstrap_sees_a_small_but_steady_lead():
    references = [" ".join(map(str, range(n % 9 + 4))) for n in range(60)]
    better, worse = (message_measures([written] * 60, references) for written in ("0 1 2", "0 1"))
    together = np.zeros(60)
    lead = paired_bootstrap(better, worse, together, together)["bleu"]
    assert (lead["p"], lead["interval"][0] > 0) == (0, True)
    assert paired_bootstrap(worse, better, together, together)["bleu"]["p"] == 1
