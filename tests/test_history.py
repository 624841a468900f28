import os
import random
import subprocess
import sys

import pytest
from support import Repo, busy_history, eventually

from ccrep_core import service
from ccrep_core.history.ancestors import window
from ccrep_core.history.index import index_of
from ccrep_core.history.subjects import claims_fix, plain_subject
from ccrep_core.history.timeline import Timeline
from ccrep_core.service.context import context_of
from ccrep_core.settings import Settings
from ccrep_core.tasks.messages.brief import brief_of
from ccrep_core.tasks.review.dossier import dossier_of


def subjects(repo):
    repo.stage({"pending.txt": str(random.random())})
    found = [entry.subject for entry in context_of(service.staged(repo.open())).past.entries]
    repo.git("rm", "-qf", "pending.txt")
    return found


def model_inputs(source, past):
    return brief_of(source.change, source.author, past), dossier_of(
        source.change, "", source.author, past
    )


def test_it_follows_amends_rebases_and_switches(repo):
    assert subjects(repo) == []
    repo.commit("Start", {"a": "a"}, day=0)
    repo.git("branch", "topic")
    repo.commit("Draft", {"b": "b"}, day=1)
    assert subjects(repo) == ["Draft", "Start"]
    repo.git("commit", "--amend", "-qm", "Final")
    assert subjects(repo) == ["Final", "Start"]
    repo.git("switch", "-q", "topic")
    repo.commit("Topic", {"c": "c"})
    assert subjects(repo) == ["Topic", "Start"]
    repo.git("rebase", "-q", "main")
    assert subjects(repo) == ["Topic", "Final", "Start"]


def test_it_never_looks_ahead(repo, tmp_path):
    repo.import_history(busy_history(60))
    sha = repo.git("rev-parse", "HEAD~30")
    repo.git("branch", "then", sha)
    earlier = repo.clone(tmp_path / "earlier", "--single-branch", "--branch=then")
    service.index(repo.open(), for_review=False)
    settings = Settings(history_window=25)
    late, early = (service.commit(r.open(), sha) for r in (repo, earlier))
    expected = model_inputs(early, context_of(early, settings).past)

    assert model_inputs(late, context_of(late, settings).past) == expected
    timeline = Timeline(repo.open(), repo.git("rev-parse", "HEAD"), 80, 25)
    assert model_inputs(late, timeline.past_at(late.base)) == expected
    assert expected[0].precedent.commits == 25
    assert late.message not in repr(expected)


def test_a_merged_side_branch_is_not_in_its_siblings_past(repo):
    repo.commit("Start", {"a": "a"}, day=0)
    repo.git("switch", "-qc", "side")
    repo.commit("Side", {"b": "b"}, day=1)
    repo.git("switch", "-q", "main")
    repo.commit("Main", {"c": "c"}, day=2)
    repo.git("merge", "-q", "--no-edit", "side")
    timeline = Timeline(repo.open(), repo.git("rev-parse", "HEAD"), 10, 10)
    past = timeline.past_at(repo.git("rev-parse", "HEAD^"))
    assert [entry.subject for entry in past.entries] == ["Main", "Start"]


def test_similar_commits_come_first(repo):
    repo.commit("Raise the socket timeout", {"net.py": "socket_timeout = 5\n"})
    repo.commit("Paint the button", {"ui.py": "button_colour = red\n"})
    repo.stage({"net.py": "socket_timeout = 9\n"})
    source = service.staged(repo.open())
    precedent = brief_of(source.change, source.author, context_of(source).past).precedent
    assert precedent.similar[0][0] == precedent.same_files[0] == "Raise the socket timeout"
    assert precedent.recent[0] == "Paint the button"


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: b"garbage" * 1000, id="overwritten"),
        pytest.param(lambda data: data[: len(data) // 2], id="cut"),
        pytest.param(lambda data: data[:8192] + bytes(4096) + data[12288:], id="page-lost"),
        pytest.param(lambda data: data.replace(b"Add part", b"Odd part"), id="bits-flipped"),
    ],
)
def test_a_damaged_index_rebuilds_itself(repo, damage):
    repo.import_history(busy_history(60))
    expected = subjects(repo)
    index = index_of(repo.open())
    index.path.write_bytes(damage(index.path.read_bytes()))
    assert subjects(repo) == expected
    assert len(index.get(repo.git("rev-list", "HEAD").split())) == len(expected)


def test_shallow_clones_and_worktrees(repo, tmp_path):
    repo.import_history(busy_history(10))
    everything = subjects(repo)
    shallow = repo.clone(tmp_path / "shallow", "--depth=3")
    assert subjects(shallow) == everything[:2]
    shallow.git("fetch", "-q", "--unshallow")
    assert subjects(shallow) == everything
    repo.git("worktree", "add", "-q", tmp_path / "linked", "HEAD~2")
    linked = Repo(tmp_path / "linked")
    assert subjects(linked) == everything[2:]
    assert index_of(linked.open()).path == index_of(repo.open()).path


def test_a_partial_clone_fetches_nothing(repo, tmp_path):
    repo.import_history(busy_history(8))
    repo.git("config", "uploadpack.allowFilter", "true")
    partial = repo.clone(tmp_path / "partial", "--filter=blob:none")
    packs = sorted((partial.path / ".git/objects/pack").iterdir())
    assert subjects(partial) == subjects(repo)
    assert sorted((partial.path / ".git/objects/pack").iterdir()) == packs


def test_a_repository_that_cannot_be_written_is_indexed_elsewhere(repo):
    repo.import_history(busy_history(5))
    (repo.path / ".git/ccrep").write_text("")  # Root can write anywhere, but not into a file.
    assert len(subjects(repo)) == 7
    assert index_of(repo.open()).path.is_relative_to(os.environ["CCREP_CACHE_DIR"])


def test_several_processes_index_at_once(repo):
    repo.import_history(busy_history(600))
    command = [sys.executable, "-m", "ccrep_core", "index", "--messages-only"]
    running = [
        subprocess.Popen(command, cwd=repo.path, stdout=subprocess.DEVNULL) for _ in range(4)
    ]
    assert [process.wait() for process in running] == [0] * 4
    shas = window(repo.open(), "HEAD", 5000)
    assert index_of(repo.open()).get(shas).keys() == set(shas)


def test_a_slow_index_is_finished_in_the_background(repo, models, monkeypatch):
    repo.import_history(busy_history(300))
    repo.stage({"src/new.py": "x = 1\n"})
    monkeypatch.setattr("ccrep_core.service.context._SECONDS_IF_STAGED", 0)
    assert service.suggest(service.staged(repo.open())).history == "partial"
    shas = window(repo.open(), "HEAD", 5000)
    eventually(lambda: len(index_of(repo.open()).get(shas)) == len(shas))
    assert service.suggest(service.staged(repo.open())).history == "complete"


@pytest.mark.parametrize(
    "subject",
    [
        "Close it (#12)",
        "Close it, fixes #12",
        "[NET-12] Close it",
        "NET-12: Close it",
        "Close it [ci skip]",
    ],
)
def test_references_are_no_part_of_a_subject(subject):
    assert plain_subject(subject) == "Close it"


@pytest.mark.parametrize(
    ("message", "is_fix"),
    [
        ("fix(pool): close sockets", True),
        ("Close sockets\n\nFixes #12", True),
        ("Add IPv6\n\nFixes #12", False),
        ("Fix a typo", False),
        ("Use a prefix", False),
    ],
)
def test_what_counts_as_a_fix(message, is_fix):
    assert claims_fix(message) == is_fix


def test_a_window_is_gits_own_list_whatever_was_kept(repo, tmp_path):
    repo.import_history(busy_history(60))
    repo.git("switch", "-qc", "side", "HEAD~9")
    repo.commit("On the side", {"side.py": "1\n"}, day=55)
    repo.git("merge", "-q", "--no-edit", "main")
    repo.commit("After the merge", {"side.py": "2\n"})
    shallow = repo.clone(tmp_path / "shallow", "--depth=4")
    window(shallow.open(), shallow.git("rev-parse", "HEAD"), 30)
    shallow.git("fetch", "-q", "--unshallow")
    for one, size in [(shallow, 30), (repo, 30), (repo, 2), (repo, 500)]:
        for base in one.git("rev-list", "HEAD").split()[:12]:
            listed = one.git("rev-list", "--no-merges", f"-{size}", base).split()
            assert window(one.open(), base, size) == listed
