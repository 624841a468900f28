import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import change_of

from ccrep_core.tasks.messages.grounding import Grounds
from ccrep_core.tasks.messages.overlap import sequence_overlap
from ccrep_core.tasks.messages.readings import distinct_readings
from ccrep_core.tasks.messages.request import Suggestion

CHANGE = change_of(
    "src/net_pool.py", "-VERSION = '1.6.2'", "+VERSION = '1.7.0'", "+self.closeIdle(30)"
)


@pytest.mark.parametrize(
    "subject",
    [
        "Release v1.7.0",
        "Prepare 1.7",
        "Call closeIdle() in net_pool.py",
        "Wait 30 seconds",
        "Use `VERSION`",
    ],
)
def test_what_the_change_shows_is_grounded(subject):
    assert Grounds(CHANGE).unfounded(subject) == []


@pytest.mark.parametrize(
    "claim",
    [
        "v0.7.0",
        "v1.7.1",
        "7.0",
        "#123",
        "#30",
        "NET-12",
        "closeAll",
        "open_pool",
        "pool.c",
        "`drain`",
        "45",
        "--force",
    ],
)
def test_anything_else_is_not_unless_it_was_typed(claim):
    assert Grounds(CHANGE).unfounded(f"Handle {claim} well")
    assert not Grounds(CHANGE).with_text(f"Handle {claim}").unfounded(f"Handle {claim} well")


def test_rewordings_are_one_reading():
    said = ["Close idle connections", "fix: close the idle connection", "Stop leaking sockets"]
    kept = distinct_readings([Suggestion(subject, "", 0) for subject in said], "")
    assert [suggestion.subject for suggestion in kept] == [said[0], said[2]]


@given(st.text("abc", max_size=7), st.text("abc", min_size=1, max_size=7))
def test_overlap_is_the_longest_common_subsequence(first, second):
    def longest(a, b):
        if not a or not b:
            return 0
        return (
            1 + longest(a[1:], b[1:]) if a[0] == b[0] else max(longest(a[1:], b), longest(a, b[1:]))
        )

    assert sequence_overlap(first, second) == 2 * longest(first, second) / len(first + second)


def test_an_identifier_gets_the_changes_letter_case():
    respelled = Grounds(CHANGE).respell("Call `closeidle` and CloseIdle() for the version")
    assert respelled == "Call `closeIdle` and closeIdle() for the version"
