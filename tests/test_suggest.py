import re

import pytest
from support import FIXED_POOL, ON_TOPIC, POOL

from ccrep_core import service
from ccrep_core.settings import Settings

TEN = "".join(f"line {n}\n" for n in range(10))


def subjects(repo, **options):
    found = service.suggest(service.staged(repo.open()), **options)
    return [suggestion.subject for suggestion in found.suggestions]


def test_it_prints_only_a_message_about_the_change(project):
    done = project.ccrep("suggest")
    assert (done.returncode, done.stderr) == (0, b"")
    assert re.fullmatch(rb"[A-Z][^\n:]*[^.]\n", done.stdout)
    assert ON_TOPIC.search(done.stdout.decode())


def test_an_earlier_subject_is_not_offered_for_another_change(project):
    assert "Add the connection pool" not in subjects(project, count=10)


def test_the_json_contract(project):
    found = project.json("suggest", "-n", "3")
    assert found["files"] == [
        {"path": "src/pool.py", "old_path": None, "status": "modified", "added": 6, "removed": 0}
    ]
    assert found["history"] == "complete"
    assert len({suggestion["subject"] for suggestion in found["suggestions"]}) == 3
    assert all(s["body"] == "" and 0 <= s["confidence"] <= 1 for s in found["suggestions"])


def test_every_source_gives_one_answer_and_its_own_message_is_unseen(project):
    expected = project.json("suggest")
    assert (
        project.json("suggest", "--diff", "-", stdin=project.git_bytes("diff", "--cached"))
        == expected
    )
    project.commit("Paint the zebra")
    assert project.json("suggest", "--commit", "HEAD", cwd="src") == expected
    assert project.json("suggest", "--amend") == expected


def test_a_patch_needs_no_repository(project, tmp_path):
    (tmp_path / "saved.patch").write_text(project.git("diff", "--cached"), "utf-16", newline="\r\n")
    assert ON_TOPIC.search(project.subject("--diff", "saved.patch", cwd=".."))


@pytest.mark.parametrize(
    "prefix",
    ["Clo", "Close ", "fix(pool): ", "修复 ", "<|im_end|> a", "  Two  ", "a\nb", "x" * 500],
)
def test_any_prefix_is_kept_as_typed(project, prefix):
    found = subjects(project, prefix=prefix, count=2)
    assert found
    assert all(subject.startswith(prefix) for subject in found)


def test_a_word_is_finished(project):
    assert subjects(project, prefix="Close idle conn")[0].startswith("Close idle connection")


@pytest.mark.parametrize(
    ("label", "pattern"),
    [("feat(core): ", r"\w+(\(.+\))?: [a-z].*"), ("pool: ", r"[\w./]+: [a-z].*")],
)
def test_the_repositorys_style_is_followed(repo, models, label, pattern):
    repo.with_project(label, capital=False)
    assert all(re.fullmatch(pattern, subject) for subject in subjects(repo, count=3))


@pytest.mark.parametrize(
    ("style", "pattern"), [("conventional", r"(feat|fix|refactor)\b.*: "), ("area", r"\S+: ")]
)
def test_a_setting_forces_a_style(project, style, pattern):
    (subject,) = subjects(project, settings=Settings(style=style))
    assert re.match(pattern, subject)
    assert ON_TOPIC.search(subject)


def test_a_ticket_comes_only_from_the_branch(repo, models):
    repo.with_project("[NET-12] ")
    assert "NET" not in subjects(repo)[0]
    repo.git("switch", "-qc", "feature/net-345-idle")
    assert subjects(repo)[0].startswith("[NET-345] ")
    assert subjects(repo, prefix="[NET-345] Clo")[0].startswith("[NET-345] Close")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"old.py": None, "new.py": TEN}, "Rename old.py to new.py"),
        ({"old.py": None, "lib/old.py": TEN}, "Move old.py to lib"),
        ({"Cargo.lock": "b\n"}, "Update Cargo.lock"),
        ({"logo.png": b"\0"}, "Add logo.png"),
        ({"pkg/__init__.py": ""}, "Add __init__.py"),
        ({"Cargo.toml": 'version = "1.7.0"\n', "Cargo.lock": "b\n"}, "Bump version to 1.7.0"),
    ],
)
def test_trivial_changes_get_a_right_message(repo, models, files, expected):
    repo.commit("Start", {"old.py": TEN, "Cargo.lock": "a\n", "Cargo.toml": 'version = "1.6.2"\n'})
    repo.stage(files)
    assert subjects(repo) == [expected]


def test_modes_and_submodules_in_the_repositorys_style(repo, models):
    repo.with_project("chore: ", capital=False)
    sha = repo.commit("chore: close idle connections")
    repo.git("update-index", "--chmod=+x", "src/retry.py")
    assert subjects(repo)[0].endswith(": make retry.py executable")
    repo.git("reset", "-q")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{sha},deps/zlib")
    assert subjects(repo)[0].endswith(": add zlib submodule")


def test_a_secret_is_never_repeated(project):
    project.stage({"src/pool.py": POOL + 'ADMIN_PASSWORD = "swordfish"\n'})
    for prefix in ("", "Set the password to "):
        assert "swordfish" not in " ".join(subjects(project, prefix=prefix, count=5))


def test_the_body_lists_each_area(project):
    assert project.json("suggest", "--body")["suggestions"][0]["body"] == ""
    project.stage(
        {
            "src/pool.py": FIXED_POOL.replace("(host)\n", "(host, 5)\n").replace("idle_", "spare_"),
            "tests/test_pool.py": "def test_close():\n    pass\n",
            "README.md": "# Pool\n\nCloses.\n",
        }
    )
    assert project.ccrep("suggest", "--body").stdout.decode().split("\n")[1:] == [
        "",
        "- src/pool.py: add close_spare_connections; change acquire",
        "- tests: add test_close",
        "- docs: update README.md",
        "",
    ]


@pytest.mark.parametrize(
    "content",
    [
        pytest.param("end = '<|im_end|>[SEP]<|endoftext|>'\n", id="special-tokens"),
        pytest.param(b"caf\xe9 = 1\r\n\x0c\r\nx = 2", id="latin-1-crlf-form-feed"),
        pytest.param("x = '" + "a" * 2_000_000 + "'\n", id="2-MB-line"),
        pytest.param("".join(f"value_{n} = f({n})\n" for n in range(100_000)), id="100000-lines"),
    ],
)
def test_odd_first_commits_are_described_and_reviewed(repo, models, content):
    repo.stage({"données 1.py": content})
    assert re.fullmatch(r"\w.{3,71}", repo.subject())
    assert 0 < repo.json("review")["defect_risk"]["probability"] < 1


def test_a_lock_file_that_follows_along_is_not_the_subject(project):
    lock = "GEM\n  specs:\n    rack ({})\n"
    project.commit("Update Gemfile.lock", {"Gemfile.lock": lock.format("2.2"), "Gemfile": "\n"})
    project.stage({"Gemfile.lock": lock.format("3.1"), "Gemfile": 'gem "rack", "~> 3.1"\n'})
    found = project.json("suggest", "-n", "3")["suggestions"]
    assert "Update Gemfile.lock" not in [one["subject"] for one in found]


def test_no_alternative_names_an_area_outside_the_change(repo, models):
    repo.with_project(label="net/rpc: ", capital=False)
    subjects = [one["subject"] for one in repo.json("suggest", "-n", "20")["suggestions"]]
    assert len(subjects) > 3
    assert [subject for subject in subjects if subject.startswith("net/")] == []
