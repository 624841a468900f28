import pytest

from ccrep_core.change.gitdiff import Commit
from ccrep_core.change.model import Change
from ccrep_core.history.convention import find_convention
from ccrep_core.history.entry import entry_of
from ccrep_core.history.past import Past
from ccrep_core.settings import Settings


def convention(*subjects, **settings):
    entries = [entry_of(Commit("", (), "A <a@example.com>", 0, s), Change(())) for s in subjects]
    return find_convention(Past(entries * 3), Settings(**settings))


@pytest.mark.parametrize(
    ("history", "written", "restyled"),
    [
        ([], "fix: close the socket.", "Close the socket"),
        (["fix(a): do it (#1)", "feat: add it"], "fix: Close it.", "fix: close it"),
        (["net: Do it.", "ui: Add it."], "net: close it", "net: Close it."),
        (["do it", "add it"], "Close it", "close it"),
        (["do it", "add it"], "README gets a title", "README gets a title"),
        (["Do it", "Add it"], "read_file takes a path", "read_file takes a path"),
    ],
)
def test_restyling(history, written, restyled):
    found = convention(*history)
    assert found.restyle(written) == restyled
    assert found.breaches(restyled) == []
    assert bool(found.breaches(written)) == (written != restyled)


@pytest.mark.parametrize(
    ("history", "form"),
    [
        (["fix: a", "docs(x): b"], "conventional"),
        (["unix,win: a", "doc: b", "test: c"], "area"),
        (["Do a", "Do b"], "plain"),
        (["Do a", "net: b"], None),
    ],
)
def test_forms(history, form):
    assert convention(*history).form == form


def test_settings_force_a_style():
    forced = convention("Do a", "Do b", style="conventional", max_subject_length=20)
    assert len(forced.breaches("Close the socket on timeout")) == 3
    assert forced.breaches("fix: close it") == []
