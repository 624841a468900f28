"""The places that a change comes from: the index, an amend, a commit, a range, a patch."""

import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ccrep_core.change.git import NotARepositoryError, Repository
from ccrep_core.change.gitdiff import Commit, read_commit, read_diff
from ccrep_core.change.model import Change, refuse_oversized
from ccrep_core.errors import CcrepError
from ccrep_core.text import decode

_DEFAULT_BRANCHES = (
    *("refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master"),
    *("refs/heads/main", "refs/heads/master", "refs/heads/trunk"),
)
_MAX_RANGE_SUBJECTS = 20


class EmptyChangeError(CcrepError):
    """There is no edit to describe."""


@dataclass(frozen=True)
class Source:
    """A change and its setting. History is read from `base` backwards, and never past it."""

    change: Change
    label: str
    repository: Repository | None = None
    base: str | None = None
    author: str = ""
    message: str = ""
    commits: int = 1
    committed: bool = False


def staged(repository: Repository) -> Source:
    change = read_diff(repository, "--cached")
    if not change.files:
        raise EmptyChangeError("nothing is staged; `git add` your changes first")
    return pending(repository, change, "the staged change", repository.find("HEAD"))


def unstaged(repository: Repository, *, untracked: bool) -> Source:
    """What a commit of everything in the work tree would hold. The real index is not touched."""
    head = repository.find("HEAD")
    with tempfile.TemporaryDirectory() as scratch:
        index = Path(scratch) / "index"
        with suppress(FileNotFoundError):
            shutil.copy2(repository.path("--git-path", "index"), index)
        view = _harmless(repository.with_index(index))
        if untracked:
            view.text("add", "--intent-to-add", "--", ":/")
        change = read_diff(view, "--ignore-submodules=dirty", head or _empty_tree(repository))
    if not change.files:
        raise EmptyChangeError("there are no changes to commit")
    return pending(repository, change, "all changes, as nothing is staged", head)


def amended(repository: Repository) -> Source:
    """What `git commit --amend` would commit: the last commit and the index together."""
    head = repository.find("HEAD")
    if head is None:
        raise CcrepError("there is no commit to amend; leave out --amend")
    last = read_commit(repository, head)
    base = _parent(repository, last)
    change = read_diff(repository, "--cached", base or _empty_tree(repository))
    if not change.files:
        raise EmptyChangeError("the amended commit would be empty; `git add` your changes first")
    return Source(change, "the amended commit", repository, base, last.author)


def commit(repository: Repository, revision: str) -> Source:
    found = read_commit(repository, repository.resolve(revision))
    base = _parent(repository, found)
    change = read_diff(repository.objects_only(), base or _empty_tree(repository), found.sha)
    label = f"commit {found.sha[:10]}"
    if not change.files:
        raise EmptyChangeError(f"{label} changes no file; name another commit")
    source = Source(change, label, repository, base, found.author, found.message, committed=True)
    if len(found.parents) > 1:
        return replace(source, commits=len(_subjects(repository, found.parents[0], found.sha)))
    return source


def range_ends(repository: Repository, revisions: str) -> tuple[str, str]:
    """A missing side is HEAD."""
    start, _, end = revisions.replace("...", "..", 1).partition("..")
    return repository.resolve(start or "HEAD"), repository.resolve(end or "HEAD")


def commit_range(repository: Repository, revisions: str) -> Source:
    """`BASE..HEAD` from the merge base, as a pull request shows it."""
    start, end = range_ends(repository, revisions)
    head, base = read_commit(repository, end), repository.optional("merge-base", start, end)
    if not base:
        raise CcrepError(
            f"the sides of {revisions} share no commit; in a shallow clone, `git fetch --unshallow`"
        )
    change = read_diff(repository.objects_only(), base, head.sha)
    if not change.files:
        raise EmptyChangeError(f"{revisions} changes no file; name another range")
    subjects = _subjects(repository, base, head.sha)
    alone = subjects == [head.subject]
    message = head.message if alone else "\n".join(subjects[:_MAX_RANGE_SUBJECTS])
    label = f"{revisions} ({len(subjects)} commit{'s' * (len(subjects) != 1)})"
    return Source(change, label, repository, base, head.author, message, len(subjects), True)


def current_work(repository: Repository) -> Source:
    """The branch against the default branch, else the staged change, else the last commit."""
    head = repository.find("HEAD")
    if head and (default := _default_branch(repository)):
        base = repository.optional("merge-base", default, head)
        if base and base != head:
            with suppress(EmptyChangeError):
                return commit_range(repository, f"{default}..HEAD")
    if head is None:
        return staged(repository)
    if repository.work_tree:
        with suppress(EmptyChangeError):
            return staged(repository)
    return commit(repository, head)


def patch(data: bytes, folder: Path | None = None) -> Source:
    """A patch file, set in the history of the repository at `folder` if there is one."""
    from ccrep_core.change.patch import mail_message, parse_patch  # It imports all of `email`.

    refuse_oversized(len(data))
    text = decode(data)
    source = Source(parse_patch(text), "the patch")
    if folder is not None:
        with suppress(NotARepositoryError):
            repository = Repository.open(folder)
            source = pending(repository, source.change, source.label, repository.find("HEAD"))
    return replace(source, message=mail_message(text))


def pending(repository: Repository, change: Change, label: str, base: str | None) -> Source:
    identity = repository.optional("-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT")
    return Source(change, label, repository, base, identity.rsplit(" ", 2)[0] if identity else "")


def _harmless(repository: Repository) -> Repository:
    """Reading the work tree runs filters and writing an index runs a hook; not the repository's."""
    listed = repository.optional(
        "config", "-z", "--show-scope", "--name-only", "--get-regexp", r"^filter\."
    )
    fields = (listed or "").split("\0")
    own = [
        name
        for scope, name in zip(fields[::2], fields[1::2], strict=False)
        if scope in ("local", "worktree")
    ]
    overrides = dict.fromkeys(own, "") | {"core.hooksPath": os.devnull, "core.splitIndex": "false"}
    return repository.with_config(overrides)


def _parent(repository: Repository, found: Commit) -> str | None:
    if found.parents:
        return found.parents[0]
    if found.sha in repository.shallow_commits():
        raise CcrepError(
            f"this shallow clone lacks the parent of {found.sha[:10]}; run `git fetch --deepen=1`"
        )
    return None


def _empty_tree(repository: Repository) -> str:
    return repository.text("hash-object", "-t", "tree", "--stdin")


def _subjects(repository: Repository, base: str, head: str) -> list[str]:
    listed = repository.text(
        *("rev-list", "--no-merges", "--reverse", "--encoding=UTF-8", "--format=>%s"),
        *(f"{base}..{head}", "--"),
    )
    return [line[1:] for line in listed.split("\n") if line.startswith(">")]


def _default_branch(repository: Repository) -> str | None:
    listed = repository.text("for-each-ref", "--format=%(refname) %(symref)", *_DEFAULT_BRANCHES)
    targets = {names[0]: names[-1] for names in map(str.split, listed.split("\n")) if names}
    found = next((targets[name] for name in _DEFAULT_BRANCHES if name in targets), None)
    return found and found.split("/", 2)[2]
