"""Every case runs under a real `git commit`, with an editor that only copies what it is shown."""

import socket
from pathlib import Path

import pytest
from support import ON_TOPIC, POOL, Repo

from ccrep_core.inference.local import stop


@pytest.fixture
def hooked(project):
    assert project.ccrep("hook", "install").returncode == 0
    return project


def shown(repo, *arguments, env=None):
    copy = repo.path.parent / "shown"
    editor = {"GIT_EDITOR": f"sh -c 'cp \"$1\" {copy}' --"}
    repo.run("git", *arguments, env=editor | (env or {}))
    return copy.read_text()


def message(repo):
    return repo.git("log", "-1", "--format=%B")


@pytest.mark.parametrize("options", ["", "-v", "-a", "-i src/pool.py", "src/pool.py", "-a -v"])
def test_the_suggestion_is_for_what_is_being_committed(hooked, options):
    expected = hooked.subject()
    if options not in ("", "-v"):
        hooked.git("reset", "-q")
    assert shown(hooked, "commit", *options.split()).startswith(f"{expected}\n\n#")
    assert message(hooked) == expected


@pytest.mark.parametrize(
    ("option", "trailer"),
    [("-s", "Signed-off-by: Test <test@example.com>"), ("--trailer=Refs: 12", "Refs: 12")],
)
def test_it_goes_above_trailers(hooked, option, trailer):
    expected = hooked.subject()
    shown(hooked, "commit", option)
    assert message(hooked) == f"{expected}\n\n{trailer}"


@pytest.mark.parametrize("comment", ["#", ";"])
def test_a_template_of_comments_is_filled(hooked, tmp_path, comment):
    hooked.git("config", "core.commentChar", comment)
    (tmp_path / "template").write_text(f"{comment} Say why.\n")
    expected = hooked.subject()
    assert f"{comment} Say why." in shown(hooked, "commit", "-t", tmp_path / "template")
    assert message(hooked) == expected


@pytest.mark.parametrize(
    ("arguments", "offer"),
    [
        ("commit", "# ccrep suggests: "),
        ("commit -v", "# ccrep suggests: "),
        ("-c core.commentChar=auto commit", "; ccrep suggests: "),
        ("-c commit.cleanup=verbatim commit", None),
        ("-c commit.cleanup=whitespace commit", None),
        ("commit --cleanup=scissors", None),
        ("commit --cleanup=whitespace", None),
    ],
)
def test_a_template_with_text_is_kept(hooked, tmp_path, arguments, offer):
    template = "Ticket: none\n\n#1 priority\nWhy: \n"
    (tmp_path / "template").write_text(template)
    text = shown(hooked, *arguments.split(), "-t", tmp_path / "template")
    assert text.startswith(template.rstrip())
    assert (f"\n{offer}" in text) if offer else ("ccrep" not in text)


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        ("commit -e -m Mine", "Mine\n"),
        ("commit --amend", "Test the retry helper\n"),
        ("commit --amend -e -m Mine", "Mine\n"),
        ("commit -c HEAD~", "Add a retry helper\n"),
        ("commit -e --fixup HEAD", "fixup! Test"),
        ("commit --squash HEAD", "squash! Test"),
    ],
)
def test_a_message_that_exists_is_left(hooked, arguments, start):
    text = shown(hooked, *arguments.split())
    assert text.startswith(start)
    assert "idle" not in text


def test_merges_picks_and_rebases_never_start_python(hooked, tmp_path):
    hooked.git("switch", "-qc", "topic")
    topic = hooked.commit("Close idle connections")
    hooked.git("switch", "-q", "main")
    main = hooked.commit("Move on", {"other.txt": "x\n"})
    spy = tmp_path / "python"
    spy.write_text(f"#!/bin/sh\ntouch {tmp_path}/started\n")
    spy.chmod(0o755)
    hook = hooked.path / ".git/hooks/prepare-commit-msg"
    hook.write_text(hook.read_text().replace("\n[ -x", f"\npython={spy}\n[ -x"))
    editing = {"GIT_EDITOR": "true", "GIT_SEQUENCE_EDITOR": "sed -i.old s/^pick/reword/"}
    for commands in [
        ["merge -e topic"],
        ["merge --squash topic", "commit"],
        ["cherry-pick -e topic", "revert -e HEAD"],
        [f"rebase {topic}"],
        [f"rebase -i {topic}"],
    ]:
        for command in commands:
            hooked.git(*command.split(), env=editing)
        hooked.git("reset", "-q", "--hard", main)
    assert not (tmp_path / "started").exists()
    shown(hooked, "commit", "--allow-empty")
    assert (tmp_path / "started").exists()


def test_no_editor_or_nothing_staged_leaves_the_file(hooked):
    assert b"empty commit message" in hooked.run("git", "commit", "--no-edit").stderr
    hooked.stage({"src/pool.py": POOL})
    assert shown(hooked, "commit", "--allow-empty").startswith("\n#")


def test_the_days_first_commit_gets_a_suggestion(hooked):
    stop()
    assert ON_TOPIC.search(shown(hooked, "commit").split("\n")[0])


def test_it_gives_up_on_a_server_that_never_answers(hooked):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = {"CCREP_SERVER_URL": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        done = hooked.run("git", "commit", env=settings | {"GIT_EDITOR": "echo Mine >"})
    assert b"starting up" in done.stderr
    assert b"no suggestion in time" in done.stderr
    assert message(hooked) == "Mine"


def test_a_broken_installation_fails_no_commit(hooked):
    hooked.git("commit", env={"GIT_EDITOR": "echo One >", "CCREP_STYLE": "nonsense"})
    hook = hooked.path / ".git/hooks/prepare-commit-msg"
    hook.write_text(hook.read_text().replace("python=", "python=/gone"))
    hooked.git("commit", "--allow-empty", env={"GIT_EDITOR": "echo Two >"})
    assert hooked.git("log", "-2", "--format=%s") == "Two\nOne"


def test_install_follows_hooks_path_and_spares_other_hooks(project, tmp_path):
    project.git("config", "core.hooksPath", tmp_path / "shared hooks")
    project.git("worktree", "add", "-q", tmp_path / "linked")
    hook = tmp_path / "shared hooks/prepare-commit-msg"
    for _ in range(2):
        assert Repo(tmp_path / "linked").ccrep("hook", "install").returncode == 0
    ours = hook.read_text()
    assert project.ccrep("hook", "uninstall").returncode == 0
    assert not hook.exists()
    for theirs in ("#!/bin/sh\necho theirs\n", ours + "echo added\n"):
        hook.write_text(theirs)
        assert [project.ccrep("hook", verb).returncode for verb in ("install", "uninstall")] == [
            1,
            1,
        ]
        assert hook.read_text() == theirs


def test_the_pre_commit_framework(project, tmp_path):
    hooks = Repo.create(tmp_path / "ccrep")
    manifest = Path(__file__).parent.parent / ".pre-commit-hooks.yaml"
    revision = hooks.commit("Start", {manifest.name: manifest.read_bytes()})
    config = f"repos: [{{repo: '{hooks.path}', rev: '{revision}', hooks: [{{id: ccrep}}]}}]"
    (tmp_path / "config.yaml").write_text(config)
    home = {"PRE_COMMIT_HOME": str(tmp_path / "pre-commit")}
    project.run(
        "pre-commit",
        "install",
        "-t",
        "prepare-commit-msg",
        "-c",
        tmp_path / "config.yaml",
        env=home,
    )
    expected = project.subject()
    assert shown(project, "commit", env=home).startswith(expected + "\n")
    assert shown(project, "commit", "--amend", env=home).count(expected) == 1
