import asyncio
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from lsp_support import box_uri, editor_for
from lsprotocol import types
from pygls.exceptions import JsonRpcRequestCancelled
from support import FIXED_POOL, ON_TOPIC, POOL, Repo, eventually

from ccrep_core.inference.registry import read_card


@contextmanager
def committing(repo, *options):
    """A real `git commit`, waiting for its editor to close."""
    flag = repo.path.parent / "editing"
    editor = f"touch '{flag}'; while [ -e '{flag}' ]; do sleep 0.05; done; false"
    command = ["git", "commit", *options]
    with subprocess.Popen(command, cwd=repo.path, env=os.environ | {"GIT_EDITOR": editor}):
        try:
            eventually(flag.exists)
            yield Path(repo.git("rev-parse", "--absolute-git-dir")) / "COMMIT_EDITMSG"
        finally:
            flag.unlink(missing_ok=True)


async def first_label(editor, path):
    editor.open(path.as_uri(), path.read_text())
    return (await editor.complete())[0].label


async def test_the_box_of_each_repository_offers_its_ranked_subjects(project, tmp_path):
    other = Repo.create(tmp_path / "naïve 100% repo")
    other.stage({"logo.png": b"\0"})
    async with editor_for(project.path, other.path) as editor:
        editor.open(box_uri(project.path))
        expected = [found["subject"] for found in project.json("suggest", "-n3")["suggestions"]]
        assert [
            item.label for item in sorted(await editor.complete(), key=lambda i: i.sort_text)
        ] == expected
        editor.open(box_uri(other.path))
        assert (await editor.complete())[0].label == "Add logo.png"
        assert editor.client.progress_reports


@pytest.mark.parametrize(("encoding", "column"), [("utf-16", 6), ("utf-8", 8)])
async def test_ghost_text_continues_what_is_typed(project, encoding, column):
    async with editor_for(project.path, encoding=encoding) as editor:
        editor.open(box_uri(project.path), "🐛 Clo\n\nA\fbody")
        item = (await editor.ghost_text(column))[0]
        assert item.insert_text.startswith("🐛 Close")
        assert item.range.end == types.Position(0, column)
        assert not await editor.ghost_text(column - 1)
        assert not await editor.complete(line=2)


@pytest.mark.parametrize("options", ["", "-a", "-a -v", "src/pool.py"])
async def test_a_running_server_sees_what_git_is_about_to_commit(project, options):
    expected = project.subject()
    if options:
        project.git("reset", "-q")
    async with editor_for(project.path) as editor:
        with committing(project, *options.split()) as path:
            assert await first_label(editor, path) == expected


@pytest.mark.parametrize("options", ["--amend", "--amend -v"])
async def test_an_amend_is_read_whole(project, options):
    project.commit("Draft")
    project.stage({"logo.png": b"\0"})
    expected = project.subject("--amend")
    assert expected != project.subject()
    async with editor_for() as editor:
        with committing(project, *options.split()) as path:
            assert await first_label(editor, path) == expected


@pytest.mark.parametrize("kind", ["worktree", "submodule"])
async def test_worktrees_and_submodules(project, tmp_path, kind):
    if kind == "worktree":
        project.git("worktree", "add", "-q", inner := tmp_path / "linked")
    else:
        project.git("submodule", "add", "-q", project.path, "inner")
        inner = project.path / "inner"
    Repo(inner).stage({"logo.png": b"\0"})
    Repo(inner).write({".github/ccrep.toml": 'style = "conventional"'})
    async with editor_for(project.path) as editor:
        with committing(Repo(inner)) as path:
            assert (await first_label(editor, path)).endswith(": add logo.png")


async def test_the_code_action_writes_the_whole_message(project):
    project.stage({"README.md": "# Pool\n\nCloses.\n"})
    async with editor_for(project.path) as editor:
        editor.open((project.path / ".git/COMMIT_EDITMSG").as_uri(), "Clo\n# A comment\n")
        command = (await editor.actions())[-1]
        await editor.client.workspace_execute_command_async(
            types.ExecuteCommandParams(command.command, command.arguments)
        )
        (edit,) = editor.edits
        assert edit.new_text == project.ccrep("suggest", "--body", "--prefix=Clo").stdout.decode()
        assert edit.range.end == types.Position(0, 3)


async def test_risk_and_style_are_shown_with_a_quick_fix(repo, models):
    repo.with_project("feat: ", capital=False)
    reason = repo.json("review", "--staged")["defect_risk"]["reasons"][0]
    async with editor_for(repo.path) as editor:
        editor.open(box_uri(repo.path), "Close the " + "very " * 12 + "idle connections.")
        assert reason in (await editor.diagnostics("risk"))[0].message
        hints = await editor.diagnostics("style")
        assert [hint.severity for hint in hints] == [types.DiagnosticSeverity.Hint] * 4
        (edit,) = (await editor.actions())[0].edit.changes[editor.uri]
        subject, body = edit.new_text.split("\n\n")
        assert len(subject) <= 72
        assert f"{subject} {body}".endswith(": close the " + "very " * 12 + "idle connections")


async def test_nothing_staged_is_said_once_and_staging_is_noticed(project):
    project.stage({"src/pool.py": POOL})
    async with editor_for(project.path) as editor:
        editor.open(box_uri(project.path))
        assert not await editor.complete()
        assert not await editor.complete()
        assert ["nothing is staged" in said.message for said in editor.client.messages] == [True]
        project.stage({"src/pool.py": FIXED_POOL})
        await editor.diagnostics("risk")  # Unasked.
        assert ON_TOPIC.search((await editor.complete())[0].label)


async def test_a_stalled_model_blocks_nothing_and_stale_requests_are_cancelled(project):
    async with editor_for(project.path) as editor:
        editor.open(box_uri(project.path))
        await editor.diagnostics("risk")
        process = psutil.Process(read_card().pid)
        process.suspend()
        editor.type("Stop")
        stale = asyncio.ensure_future(editor.complete(4))
        assert len(await editor.actions()) == 1
        editor.type("Stop lea")
        fresh = asyncio.ensure_future(editor.complete(8))
        with pytest.raises(JsonRpcRequestCancelled):
            await stale
        process.kill()
        assert (await fresh)[0].label.startswith("Stop leak")


async def test_the_button_describes_unstaged_work_if_nothing_is_staged(project):
    project.stage({"src/pool.py": POOL})
    project.write({"logo.png": b"\0"})
    async with editor_for() as editor:
        question = {"root": project.path.as_uri(), "prefix": "", "fallback": "all"}
        answer = await editor.client.protocol.send_request_async("ccrep/suggest", question)
        assert (answer.staged, answer.suggestions[0].subject) == (False, "Add logo.png")
