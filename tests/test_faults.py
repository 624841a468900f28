"""Whatever breaks, ccrep recovers or says what to do, and a commit message is never lost."""

import os
import resource
import sqlite3
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ccrep_core.history.index import index_of
from ccrep_core.inference.local import stop


def with_no_room(repo, *command, env=None, room=0):
    """No file can grow past `room` bytes, as on a full disk."""
    return subprocess.run(
        command,
        cwd=repo.path,
        env=os.environ | (env or {}),
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )


@pytest.mark.parametrize("command", ["suggest", "review"])
@pytest.mark.parametrize("room", [0, 2000])
def test_a_full_disk_gives_the_answer_or_one_line(project, command, room):
    project.ccrep("doctor")  # The process runs already, or it would inherit the limit.
    done = with_no_room(project, "ccrep", command, room=room)
    if room:
        assert done.stdout == project.ccrep(command).stdout != b"", done.stderr
    else:
        assert (done.returncode, done.stderr.count(b"\n"), b"free" in done.stderr) == (1, 1, True)


def test_a_full_disk_leaves_the_message_file_whole(project):
    project.ccrep("doctor")
    message = "\n" + "# Please enter the commit message.\n" * 100
    project.write({".git/COMMIT_EDITMSG": message})
    done = with_no_room(project, "ccrep", "hook", "run", ".git/COMMIT_EDITMSG", room=2000)
    assert (done.returncode, (project.path / ".git/COMMIT_EDITMSG").read_text()) == (0, message)


def test_an_index_whose_records_are_forged_is_made_again(project):
    expected = project.json("suggest")
    with closing(sqlite3.connect(index_of(project.open()).path)) as index, index:
        index.create_function("crc", 1, lambda sha: zlib.crc32(b"x", zlib.crc32(sha.encode())))
        index.execute("UPDATE records SET data = x'78', checksum = crc(sha)")
    assert project.json("suggest") == expected


def test_twenty_clients_at_once_get_the_answer_of_one(project):
    commands = ["suggest", "review"] * 10
    stop()
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda command: project.ccrep(command).stdout, commands))
    assert answers == [project.ccrep(command).stdout for command in commands[:2]] * 10
    assert all(answers)


def test_a_hostile_repository_runs_nothing(project, tmp_path):
    script = tmp_path / "run"
    script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    script.chmod(0o755)
    project.stage({".gitattributes": "* diff=own filter=own\n"})
    project.write({"src/retry.py": "edited = True\n"})
    programs = ["diff.external", "diff.own.command", "diff.own.textconv", "core.fsmonitor"]
    programs += ["filter.own.clean", "filter.own.process", "core.pager", "gpg.program"]
    for name, value in (dict.fromkeys(programs, script) | {"log.showSignature": "true"}).items():
        project.git("config", name, value)
    for command in (
        "suggest",
        "suggest --amend",
        "review",
        "review HEAD~2..HEAD",
        "index",
        "doctor",
    ):
        assert project.ccrep(*command.split()).returncode == 0
    assert not (tmp_path / "ran").exists()
