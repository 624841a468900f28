"""The prepare-commit-msg hook: installing it, and what it does to the message file."""

import os
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from ccrep_core.change.git import Repository
from ccrep_core.change.sources import staged
from ccrep_core.errors import CcrepError
from ccrep_core.service.message_file import MessageFile
from ccrep_core.service.suggesting import Suggester

_MARK = "# Written by `ccrep hook install`; `ccrep hook uninstall` removes it."
# A hook that fails aborts the commit, and a rebase runs it for every commit. So the shell sorts
# out the cases before Python starts, and the exit status is always 0.
_SCRIPT = """\
#!/bin/sh
{mark}
case "$2" in "" | template) ;; *) exit 0 ;; esac
[ "$GIT_EDITOR" = : ] && exit 0
python={python}
[ -x "$python" ] && "$python" -P -m ccrep_core hook run "$@" </dev/null
exit 0
"""


@dataclass(frozen=True)
class Hook:
    path: Path

    @classmethod
    def of(cls, repository: Repository) -> "Hook":
        return cls(repository.path("--git-path", "hooks") / "prepare-commit-msg")

    def is_current(self) -> bool:
        return self.path.is_file() and self.path.read_bytes() == _script()

    def is_foreign(self) -> bool:
        """Also true of ours once someone has added to it, as their lines must not be lost."""
        if not os.path.lexists(self.path):
            return False
        if self.path.is_symlink() or not self.path.is_file():
            return True
        return _without_python(self.path.read_bytes()) != _without_python(_script())

    def install(self) -> None:
        if self.is_foreign():
            raise CcrepError(
                f"{self.path} is another hook, which was left as it is;"
                ' add this line to it: ccrep hook run "$@" || true'
            )
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(_script())
        self.path.chmod(0o755)

    def uninstall(self) -> bool:
        """Whether it was installed."""
        if self.is_foreign():
            raise CcrepError(f"{self.path} is not ccrep's alone, so it was left; edit it by hand")
        installed = self.path.exists()
        self.path.unlink(missing_ok=True)
        return installed


def filled_message(repository: Repository, path: Path, source: str) -> bytes | None:
    """The file's new contents, or None to leave it. `source` is git's second argument."""
    if source not in ("", "template") or repository.environment.get("GIT_EDITOR") == ":":
        return None
    encoding = repository.optional("config", "i18n.commitEncoding") or "utf-8"
    file = MessageFile.parse(path.read_bytes().decode(encoding, "surrogateescape"), repository)
    is_blank = file.is_blank(from_template=source == "template")
    if not is_blank and source != "template":
        return None
    subject = Suggester(staged(repository), may_prepare=False).suggest().suggestions[0].subject
    if is_blank and not subject.startswith(file.comment):
        text = file.with_message(subject)
    else:
        text = file.with_comment(f"ccrep suggests: {subject}")
    return text.encode(encoding, "surrogateescape")


def replace_file(path: Path, contents: bytes) -> None:
    """All at once, so that a full disk or a kill leaves the old message whole."""
    unfinished = path.with_name(f"{path.name}.ccrep")
    try:
        unfinished.write_bytes(contents)
        shutil.copymode(path, unfinished)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _script() -> bytes:
    python = shlex.quote(Path(sys.executable).as_posix())
    return os.fsencode(_SCRIPT.format(mark=_MARK, python=python))


def _without_python(script: bytes) -> list[bytes]:
    return [line for line in script.splitlines() if not line.startswith(b"python=")]
