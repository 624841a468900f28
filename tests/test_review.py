import pytest
from msgspec.structs import astuple
from support import POOL, busy_history

from ccrep_core import service
from ccrep_core.history.past import Past
from ccrep_core.inference.client import InferenceClient
from ccrep_core.service.baseline import Baseline, Baselines
from ccrep_core.settings import Settings
from ccrep_core.tasks.review.dossier import dossier_of

TANGLE = POOL + "".join(
    f"    def step_{n}(self, item):\n"
    f"        if item.size > {n} and self.idle:\n            return self.idle[{n}]\n"
    for n in range(80)
)


def test_the_json_contract(project):
    found = project.json("review", "--staged", "--message", "Close idle sockets")
    risk = found["defect_risk"]
    assert 0 < risk["probability"] < 1
    assert risk["band"] in ("low", "medium", "high")
    assert risk["percentile"] in range(101)
    assert risk["reasons"]
    assert [(s["path"], s["first_line"], s["last_line"]) for s in risk["hotspots"]] == [
        ("src/pool.py", 12, 17)
    ]
    assert 0 < found["patch_correctness"]["probability"] < 1
    assert found["patch_correctness"]["reason"] is None
    assert found["files"] == project.json("suggest")["files"]


def test_the_report_says_what_it_took_without_colour(project):
    report = project.ccrep("review").stdout.decode()
    assert report.startswith("Reviewed the staged change: 1 file, +6 -0\n")
    assert "src/pool.py:12-17" in report
    assert "\x1b" not in report


def test_a_path_cannot_drive_the_terminal(project):
    project.stage({"src/\x1b]0;title\x07.py": TANGLE})
    assert b"src/\\x1b]0;title\\x07.py" in project.ccrep("review").stdout


def test_much_new_logic_is_riskier_than_a_typo(project):
    project.commit("Close idle connections")
    project.commit("Fix a typo", {"README.md": "# The pool\n"})
    typo = project.json("review")
    project.commit("Add steps", {"src/pool.py": TANGLE})
    logic = project.json("review")["defect_risk"]
    assert logic["probability"] > 5 * typo["defect_risk"]["probability"]
    assert (typo["defect_risk"]["band"], typo["defect_risk"]["reasons"]) == (
        "low",
        ["It changes no source code"],
    )
    assert "It adds 240 lines to source files" in logic["reasons"]
    assert typo["patch_correctness"]["probability"] is None
    assert typo["patch_correctness"]["reason"] == "no existing source code is edited"


def test_a_one_commit_range_scores_as_its_commit(project):
    project.commit("Close idle connections\n\nThey leaked.")
    as_range, as_commit = (
        project.json("review", "HEAD~..HEAD"),
        project.json("review", "--commit", "HEAD"),
    )
    assert as_range | {"reviewed": ""} == as_commit | {"reviewed": ""}
    other = project.json("review", "--commit", "HEAD", "--message", "Repaint the zebra")
    assert other["patch_correctness"] != as_commit["patch_correctness"]


@pytest.mark.parametrize(("limit", "status"), [("0", 3), ("1", 0)])
def test_fail_above(project, limit, status):
    done = project.ccrep("review", "--fail-above", limit)
    assert (done.returncode, b"Defect risk" in done.stdout) == (status, True)


def test_other_requests_in_a_batch_move_a_score_only_by_rounding(project):
    changes = [service.staged(project.open()).change]
    changes += [service.commit(project.open(), f"HEAD~{n}").change for n in range(4)]
    dossiers = [dossier_of(change, "Fix it", "", Past([])) for change in changes]
    client = InferenceClient(Settings())
    for dossier, together in zip(dossiers, client.assess(dossiers), strict=True):
        (alone,) = client.assess([dossier])
        assert astuple(alone.logits) == pytest.approx(astuple(together.logits), abs=1e-5)


def test_the_repositorys_own_past_ranks_and_calibrates_and_its_future_does_not(
    repo, models, tmp_path
):
    repo.import_history(busy_history(700))
    large = repo.git("log", "-1", "--format=%H", "--grep=Add part 660 ")
    repo.git("branch", "then", large)
    earlier = repo.clone(tmp_path / "earlier", "--single-branch", "--branch=then")
    assert repo.ccrep("index").returncode == earlier.ccrep("index").returncode == 0

    found = repo.json("review", "--commit", large)
    assert found == earlier.json("review", "--commit", large)
    risk = found["defect_risk"]
    assert (found["history"], risk["among"]) == ("complete", "repository")
    assert risk["percentile"] > 80
    assert risk["probability"] > 0.4  # Here every large commit needed a fix.
    fixes = found["patch_correctness"]  # And one fix in four was fixed again.
    assert (fixes["among"], fixes["usual"]) == ("repository", pytest.approx(0.75, abs=0.02))


def test_a_repository_in_which_no_fix_held_is_told_so(project, monkeypatch):
    monkeypatch.setattr(Baselines, "at", lambda *_, **__: Baseline(share_held=0.0))
    correctness = service.review(service.staged(project.open())).patch_correctness
    assert (correctness.usual, correctness.among) == (0, "repository")
