import socket

import pytest

from ccrep_core import __version__
from ccrep_core.inference.local import stop


def assert_one_line(done, cause):
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (1, b"", 1), done.stderr
    assert cause in done.stderr.decode()


@pytest.mark.parametrize(
    ("arguments", "cwd", "cause"),
    [
        ("suggest", ".", "nothing is staged"),
        ("review --staged", ".", "nothing is staged"),
        ("suggest", "..", "not in a git repository"),
        ("index", "..", "not in a git repository"),
        ("review --diff a.txt", ".", "not a patch"),
        ("review --diff missing.patch", ".", "cannot read"),
        ("suggest --commit nope", ".", "'nope' is not a commit"),
        ("suggest --commit=--all", ".", "is not a commit"),
        ("review nope..HEAD", ".", "'nope' is not a commit"),
        ("review HEAD..HEAD", ".", "changes no file"),
    ],
)
def test_a_job_that_cannot_be_done_gives_one_line(repo, arguments, cwd, cause):
    repo.commit("Start", {"a.txt": "hello\n"})
    assert_one_line(repo.ccrep(*arguments.split(), cwd=cwd), cause)


@pytest.mark.parametrize(
    "arguments",
    ["suggest --amend --commit HEAD", "suggest -n 0", "review main", "review a..b --staged"],
)
def test_wrong_usage_exits_2(repo, arguments):
    assert repo.ccrep(*arguments.split()).returncode == 2


@pytest.fixture
def no_hub():
    """An address on this machine at which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield {"HF_ENDPOINT": f"http://127.0.0.1:{reserved.getsockname()[1]}"}
    stop()


def test_no_network_on_first_use(repo, tmp_path, no_hub):
    repo.stage({"a.py": "x = 1\n"})
    fresh = no_hub | {"HF_HUB_CACHE": str(tmp_path / "hub"), "CCREP_MODELS_DIR": ""}
    assert_one_line(repo.ccrep("suggest", env=fresh), "cannot download")


def test_no_network_is_needed_afterwards(project, no_hub):
    stop()
    assert project.subject(env=no_hub)
    assert project.json("review", env=no_hub)["files"]


def test_version_and_completion(repo):
    assert repo.ccrep("--version").stdout.decode() == f"ccrep {__version__}\n"
    assert repo.run("ccrep-lsp", "--version").stdout.decode() == f"ccrep-lsp {__version__}\n"
    typing = {"_CCREP_COMPLETE": "bash_complete", "COMP_WORDS": "ccrep sug", "COMP_CWORD": "1"}
    assert repo.ccrep(env=typing).stdout == b"plain,suggest\n"


def test_doctor_gives_remedies(project):
    report = project.ccrep("doctor").stdout.decode()
    assert "run `ccrep index`" in report
    assert "run `ccrep hook install`" in report
    project.ccrep("index")
    project.ccrep("hook", "install")
    assert [line.split()[:2] for line in project.ccrep("doctor").stdout.decode().splitlines()] == [
        ["ok", name] for name in ("settings", "process", "device", "models", "index", "hook")
    ]
