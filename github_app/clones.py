"""A bare clone of each repository, within a disk budget. Nothing is ever checked out."""

import os
import shutil
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ccrep_core.change.git import Repository, without_git_places
from ccrep_core.hashing import digest
from github_app.jobs import ForgetJob, Pull

_FETCH_CONFIG = {
    "protocol.https.allow": "always",
    "protocol.http.allow": "always",
    "http.followRedirects": "false",  # The token goes to the configured host and no other.
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "300",
    "credential.helper": "",
    "credential.interactive": "false",
    "core.hooksPath": os.devnull,
    "gc.autoDetach": "false",  # It has to end before the clone's lock is given up.
}
_HEAD = "refs/ccrep/head"  # One name for all pull requests, so that git prunes the old ones.


class Clones:
    def __init__(self, folder: Path, budget_bytes: float) -> None:
        self._folder, self._budget = folder, budget_bytes
        folder.mkdir(mode=0o700, exist_ok=True)

    @contextmanager
    def open(self, pull: Pull) -> Iterator[Repository]:
        """The caller has it alone until the block ends."""
        path = self._folder / f"{pull.installation}-{pull.repository_id}.git"
        environment = without_git_places(os.environ) | {"GIT_TERMINAL_PROMPT": "0"}
        with _lock(path):
            is_new = not (path / "objects").is_dir()
            path.mkdir(exist_ok=True)
            for stale in [*path.glob("*.lock"), *path.glob("refs/**/*.lock")]:
                stale.unlink()  # Left by a git that was killed.
            if is_new:
                Repository(path, path, environment).text("init", "--bare", "--template=")
            os.utime(path)
            yield Repository.open(path, environment | {"GIT_DIR": str(path)})
        if is_new:
            self.trim()

    def forget(self, job: ForgetJob, unused_since: float = float("inf")) -> None:
        for name in ["*"] if job.repository_ids is None else job.repository_ids:
            for path in self._folder.glob(f"{job.installation}-{name}.git"):
                with _lock(path), suppress(FileNotFoundError):
                    if path.stat().st_mtime < unused_since:
                        _delete(path)

    def trim(self) -> None:
        """Deletes the clones that were used longest ago until the rest fit the budget."""
        with suppress(FileNotFoundError):  # Another process is at it.
            paths = sorted(self._folder.glob("*.git"), key=lambda path: path.stat().st_mtime)
            sizes = {path: sum(f.lstat().st_size for f in path.rglob("*")) for path in paths}
            for path in paths:
                if sum(sizes.values()) <= self._budget:
                    return
                with suppress(Timeout), _lock(path, timeout=0):
                    _delete(path)
                    del sizes[path]


def fetch(clone: Repository, url: str, token: str, number: int, base: str) -> tuple[str, str]:
    """The tips of the base branch and of the pull request, which outlives a deleted fork."""
    credentials = b64encode(f"x-access-token:{token}".encode()).decode()
    header = {f"http.{url}.extraHeader": f"Authorization: Basic {credentials}"}
    clone.with_config(_FETCH_CONFIG | header).text(
        *("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", url),
        *(f"+refs/heads/{base}:{base_ref(base)}", f"+refs/pull/{number}/head:{_HEAD}"),
    )
    return clone.resolve(base_ref(base)), clone.resolve(_HEAD)


def base_ref(branch: str) -> str:
    """By hash, as a branch `a` may be replaced by `a/b`, and git cannot hold both."""
    return f"refs/ccrep/bases/{digest(branch.encode())}"


def _lock(clone: Path, timeout: float = -1) -> FileLock:
    return FileLock(clone.with_suffix(".lock"), timeout=timeout)


def _delete(clone: Path) -> None:
    """Renamed first, so that half a deletion is never taken for a clone."""
    doomed = clone.with_suffix(".deleted")
    shutil.rmtree(doomed, ignore_errors=True)
    shutil.rmtree(clone.rename(doomed))
