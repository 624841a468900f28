"""Works out what a running `git commit` is about to commit, from the files that it leaves.

An editor that was already open never sees that command's arguments or its environment.
"""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from ccrep_core.change.git import Repository, without_git_places
from ccrep_core.change.gitdiff import read_commit
from ccrep_core.change.patch import parse_patch
from ccrep_core.change.sources import EmptyChangeError, Source, amended, pending, staged
from ccrep_core.errors import CcrepError
from ccrep_core.service.message_file import MessageFile


def repository_at(folder: Path) -> Repository:
    """Whatever repository this process was started in."""
    return Repository.open(folder, without_git_places(os.environ))


def repository_of_message(path: Path) -> Repository:
    git_dir = path.parent
    link = git_dir / "gitdir"  # In a linked worktree's git directory, it names its `.git` file.
    if link.is_file():
        return repository_at((git_dir / os.fsdecode(link.read_bytes()).strip()).parent)
    if git_dir.name == ".git":
        return repository_at(git_dir.parent)
    inside = Repository.open(git_dir, {**without_git_places(os.environ), "GIT_DIR": str(git_dir)})
    work_tree = inside.optional("config", "core.worktree")  # A submodule's.
    return repository_at(git_dir / work_tree) if work_tree else inside


def change_being_committed(repository: Repository, git_dir: Path, file: MessageFile) -> Source:
    """`file` is the message as git wrote it, before any edit."""
    if index := _temporary_index(git_dir):
        repository = repository.with_index(index)
    source = _amendment(repository, file)
    if file.diff:
        with suppress(CcrepError):
            base = source.base if source else repository.find("HEAD")
            shown = pending(repository, parse_patch(file.diff), "the staged change", base)
            return replace(source, change=shown.change) if source else shown
    return source or staged(repository)


def _temporary_index(git_dir: Path) -> Path | None:
    """`git commit PATH` builds one beside the real index, and `git commit -a` in its lock."""
    for path in git_dir.glob("next-index-*.lock"):
        pid = path.stem.rpartition("-")[2]
        if pid.isdigit() and psutil.pid_exists(int(pid)):
            return path
    lock = git_dir / "index.lock"
    return lock if lock.is_file() and lock.stat().st_size else None


def _amendment(repository: Repository, file: MessageFile) -> Source | None:
    """An amend starts with the last commit's message, and its comments list that commit's files."""
    head = repository.find("HEAD")
    if not head or file.lines[0].strip() != read_commit(repository, head).subject:
        return None
    try:
        source = amended(repository)
    except EmptyChangeError:
        return None
    listing = [line for line in file.lines[: file.end] if line.startswith(file.comment + "\t")]
    return source if not listing or len(listing) >= len(source.change.files) else None
