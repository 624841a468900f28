import pytest
from support import change_of

from ccrep_core.history.past import Past
from ccrep_core.service.reasons import reasons_for
from ccrep_core.tasks.review.dossier import dossier_of

SMALL = dossier_of(change_of("src/pool.py", "+size = count(idle)"), "", "", Past([]))
FEW, UNTESTED = "It adds only 1 line to source files", "It adds no lines to tests"


@pytest.mark.parametrize(
    ("pushes", "band", "expected"),
    [
        ({"size": -1, "test_added": 1}, "low", [FEW, f"{UNTESTED}, which raises the risk"]),
        ({"size": -1, "test_added": 1}, "high", [UNTESTED, f"{FEW}, which lowers the risk"]),
        ({"size": -1}, "high", ["It adds 1 line to source files"]),
        ({"test_added": 1}, "low", [FEW, f"{UNTESTED}, which raises the risk"]),
        ({}, "low", [FEW]),
    ],
)
def test_a_reason_against_the_band_says_so_and_never_stands_alone(pushes, band, expected):
    assert reasons_for(SMALL, pushes, band) == expected
