import pytest

from ccrep_core.change.gitdiff import read_commits
from ccrep_core.history.szz import Blame, blame_fixes, edits_of, fixed_within
from ccrep_core.history.timeline import Timeline

OTHER = "".join(f"setting_{n} = {n}\n" for n in range(9))
FAULTY = "limit = size + 1\n"
MENDED = "limit = size\n"


def blamed(repo):
    """Subjects of blamed commits."""
    timeline = Timeline(repo.open(), repo.git("rev-parse", "HEAD"), 100, 0)
    edits = {
        c.sha: edits_of(c, change)
        for c, change in read_commits(repo.open(), timeline.shas, context=3)
    }
    return {
        timeline.entries[sha].subject
        for sha, found in blame_fixes(timeline, edits).items()
        if found
    }


@pytest.fixture
def faulty(repo):
    repo.commit("Start", {"a.py": OTHER, "b.py": "other = True\n"}, day=0)
    repo.commit("Culprit", {"a.py": OTHER + "# the limit\n" + FAULTY}, day=1)
    return repo


@pytest.mark.parametrize(
    ("between", "path"),
    [
        pytest.param({}, "a.py", id="direct"),
        pytest.param({"a.py": OTHER + "    limit  =  size+1\n"}, "a.py", id="respaced"),
        pytest.param({"a.py": FAULTY + OTHER}, "a.py", id="moved"),
        pytest.param({"a.py": OTHER, "b.py": "other = True\n" + FAULTY}, "b.py", id="moved-away"),
        pytest.param({"a.py": None, "c.py": OTHER + FAULTY}, "c.py", id="renamed"),
    ],
)
def test_a_fix_blames_whoever_wrote_the_line(faulty, between, path):
    faulty.commit("Tidy", between, day=2)
    lines = (faulty.path / path).read_text().splitlines(keepends=True)
    faulty.commit(
        "Fix the limit", {path: "".join(MENDED if "size" in x else x for x in lines)}, day=3
    )
    assert blamed(faulty) == {"Culprit"}


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ("Fix the limit", OTHER + "# a better comment\n" + FAULTY),
        ("Fix the limit", OTHER + "# the limit\n\t" + FAULTY),
        ("Change the limit", OTHER + MENDED),
    ],
)
def test_comments_whitespace_and_other_work_blame_nobody(faulty, message, text):
    faulty.commit(message, {"a.py": text}, day=2)
    assert blamed(faulty) == set()


def test_a_revert_blames_its_commit(faulty):
    faulty.commit("Drop a line", {"b.py": ""}, day=2)
    faulty.git("revert", "--no-edit", "HEAD")
    assert blamed(faulty) == {"Drop a line"}


def test_ignored_revisions_are_not_blamed(faulty):
    sha = faulty.commit("Reformat", {"a.py": OTHER + "limit = (size + 1)\n"}, day=2)
    faulty.commit("Fix the limit", {"a.py": OTHER + MENDED}, day=3)
    assert blamed(faulty) == {"Reformat"}
    faulty.commit("Ignore it", {".git-blame-ignore-revs": f"# Formatting\r\n{sha}\r\n"}, day=4)
    assert blamed(faulty) == set()


def test_young_commits_are_unlabelled_not_clean():
    blames = [Blame("fix", 100, None)]
    assert fixed_within(365, [], age_in_days=200) is None
    assert fixed_within(365, blames, age_in_days=400) is True
    assert fixed_within(90, blames, age_in_days=400) is False
