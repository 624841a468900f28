import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from ccrep_core.evaluation.messages import characters_saved
from ccrep_core.models.calibration import fit_calibration
from ccrep_core.models.metrics import auc, calibration_error, caught
from ccrep_core.models.trees import sigmoid
from ccrep_core.service.backtesting import calibrated_in_time_order
from ccrep_core.tasks.messages.overlap import sequence_overlap

WORDS = st.lists(st.sampled_from("abc"), max_size=8)


def longest_common(first, second):
    if not first or not second:
        return 0
    if first[0] == second[0]:
        return 1 + longest_common(first[1:], second[1:])
    return max(longest_common(first[1:], second), longest_common(first, second[1:]))


@given(WORDS, WORDS)
def test_rouge_l_is_its_definition(first, second):
    expected = 2 * longest_common(first, second) / max(len(first + second), 1)
    assert sequence_overlap(first, second) == expected


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans()), max_size=20))
def test_auc_is_scikit_learns_with_ties(rows):
    scores, labels = np.array([*rows, (1, True), (2, False)]).T
    assert auc(scores, labels) == pytest.approx(roc_auc_score(labels, scores))


def test_calibration_finds_a_shift():
    chance = np.random.default_rng(0)
    logits = chance.normal(-1, 1, 20_000)
    labels = chance.random(len(logits)) < sigmoid(logits - 1)
    assert calibration_error(sigmoid(logits), labels) > 0.1
    assert calibration_error(fit_calibration(logits, labels)(logits), labels) < 0.01


def test_a_commits_odds_do_not_depend_on_later_labels():
    chance, days = np.random.default_rng(0), np.arange(1000)
    risks, labels, is_commit = chance.normal(size=1000), chance.random(1000) < 0.3, days >= 0
    before, after = (
        calibrated_in_time_order(risks, known, days * 86_400, is_commit)
        for known in (labels, labels | (days >= 500))
    )
    assert (before[:865] == after[:865]).all()
    assert (before[900:] != after[900:]).all()


def test_defects_caught_for_an_effort():
    scores, labels, costs = np.array([[3, 2, 1], [1, 0, 1], [1, 2, 1]])
    assert caught(scores, labels, costs, np.array([0.25, 0.75, 1])).tolist() == [0.5, 0.5, 1]


def test_only_words_offered_exactly_right_are_saved():
    def complete(typed):
        return "Fix the pool" if "Fix the pool".startswith(typed) else typed + "ak now"

    # "Fix" and " the" are accepted, " l" is typed, "e" too, and then "ak" is offered.
    assert characters_saved("Fix the leak", complete) == len("Fix the") + len("ak")
