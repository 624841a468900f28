"""Runs git so that neither the user's settings nor the repository's change the answer."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ccrep_core.errors import CcrepError

_CONFIG = {
    "core.quotePath": "true",
    "core.attributesFile": os.devnull,
    "core.bigFileThreshold": "512m",
    "core.fsmonitor": "false",  # It names a program.
    "diff.suppressBlankEmpty": "false",
    "protocol.allow": "never",  # A partial clone would fetch what it lacks.
}
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",  # What is cached by commit id must depend on that id alone.
    "LC_ALL": "C",
}
_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_CHUNK = 1 << 16


def without_git_places(environment: Mapping[str, str]) -> dict[str, str]:
    """For a process that git started in one repository and that may go on to serve others."""
    return {name: value for name, value in environment.items() if name not in _PLACES}


class GitError(CcrepError):
    """Git ran and failed."""


class NotARepositoryError(CcrepError):
    pass


@dataclass(frozen=True)
class Repository:
    """A work tree or a bare repository, reached from any folder inside it."""

    folder: Path
    common_dir: Path
    environment: Mapping[str, str] = field(repr=False, compare=False)

    @classmethod
    def open(cls, folder: Path, environment: Mapping[str, str] = os.environ) -> "Repository":
        inherited = {name: value for name, value in environment.items() if name != "GIT_DIFF_OPTS"}
        probe = cls(folder, folder, inherited | _ENVIRONMENT)
        try:
            return cls(folder, probe.path("--git-common-dir"), probe.environment)
        except GitError as error:
            if "not a git repository" not in str(error):
                raise
            raise NotARepositoryError(
                f"{folder} is not in a git repository; run this inside one, or pass --diff FILE"
            ) from None

    def objects_only(self) -> "Repository":
        """A view without work tree or index, so that what is checked out cannot alter a diff."""
        places = dict.fromkeys(["GIT_DIR", "GIT_WORK_TREE"], str(self.common_dir))
        view = Repository(self.common_dir, self.common_dir, {**self.environment, **places})
        return view.with_index(self.common_dir / "no-index")

    def with_index(self, index: Path) -> "Repository":
        return replace(self, environment={**self.environment, "GIT_INDEX_FILE": str(index)})

    def with_config(self, settings: Mapping[str, str]) -> "Repository":
        """By way of the environment, which other users cannot read as they can a command line."""
        environment = dict(self.environment)
        start = int(environment.get("GIT_CONFIG_COUNT") or 0)
        for place, (name, value) in enumerate(settings.items(), start):
            environment |= {f"GIT_CONFIG_KEY_{place}": name, f"GIT_CONFIG_VALUE_{place}": value}
        environment["GIT_CONFIG_COUNT"] = str(start + len(settings))
        return replace(self, environment=environment)

    def stream(self, *arguments: str, stdin: bytes = b"") -> Iterator[bytes]:
        """Yields git's output as it comes. Git is stopped if the caller stops reading."""
        settings = [part for item in _CONFIG.items() for part in ("-c", "=".join(item))]
        # Files, not pipes: nothing else has to be fed or drained while the output is read.
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as errors:
            source.write(stdin)
            source.seek(0)
            try:
                process = subprocess.Popen(
                    ["git", *settings, *arguments],
                    cwd=self.folder,
                    env=self.environment,
                    stdin=source,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                )
            except FileNotFoundError as error:
                raise CcrepError(f"{error.filename} was not found; ccrep needs it") from None
            with process:
                assert process.stdout is not None
                while chunk := process.stdout.read(_CHUNK):
                    yield chunk
            if process.returncode:
                errors.seek(0)
                lines = errors.read().decode(errors="replace").split("\n")
                cause = next((line for line in lines if line.startswith("fatal: ")), lines[0])
                raise GitError(f"git failed: {cause.removeprefix('fatal: ')}")

    def text(self, *arguments: str, stdin: bytes = b"") -> str:
        return b"".join(self.stream(*arguments, stdin=stdin)).decode(errors="replace").rstrip("\n")

    def optional(self, *arguments: str) -> str | None:
        """For the commands that say "there is none" by failing."""
        with suppress(GitError):
            return self.text(*arguments)
        return None

    def read_file(self, revision: str, path: str, most_bytes: int) -> bytes:
        """Empty if that commit has no such file."""
        data = bytearray()
        with suppress(GitError):
            for chunk in self.stream("cat-file", "blob", f"{revision}:{path}"):
                if len(data := data + chunk) >= most_bytes:
                    break
        return bytes(data[:most_bytes])

    def path(self, *option: str) -> Path:
        found = b"".join(self.stream("rev-parse", "--path-format=absolute", *option))
        return Path(os.fsdecode(found.removesuffix(b"\n")))

    def find(self, revision: str) -> str | None:
        """The id of the commit that `revision` names."""
        return self.optional(
            "rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"
        )

    def resolve(self, revision: str) -> str:
        if found := self.find(revision):
            return found
        raise CcrepError(f"{revision!r} is not a commit in this repository; see `git log`")

    @cached_property
    def work_tree(self) -> Path | None:
        with suppress(GitError):
            return self.path("--show-toplevel")
        return None

    def shallow_commits(self) -> set[str]:
        """Commits whose parents a shallow clone lacks, so that their diffs are unknown."""
        try:
            listed = (self.common_dir / "shallow").read_text().split()
        except FileNotFoundError:
            return set()
        # Git also lists a true first commit when the clone's depth ends exactly on it.
        return {sha for sha in listed if "\nparent " in self._header(sha)}

    def _header(self, sha: str) -> str:
        return (self.optional("cat-file", "commit", sha) or "").partition("\n\n")[0]
