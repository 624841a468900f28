"""The file in which git asks for a commit message, and how to add to it and lose nothing."""

import re
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from ccrep_core.change.git import Repository

_SCISSORS = " ------------------------ >8 ------------------------"
_AUTO_COMMENTS = "#;@!$%^&|:"
_TRAILER = re.compile(r"[\w-]+ ?: *\S.*|\s+\S.*")
_SIGNATURE = re.compile(r"[\w-]+-by: \S.*", re.IGNORECASE)


@dataclass(frozen=True)
class MessageFile:
    lines: list[str]
    comment: str = "#"
    strips_comments: bool = True

    @classmethod
    def parse(cls, text: str, repository: Repository) -> "MessageFile":
        pattern = r"^(core\.comment(char|string)|commit\.cleanup)$"
        listed = repository.optional("config", "-z", "--get-regexp", pattern) or ""
        lines, comment, cleanup = text.split("\n"), "#", "default"
        for name, _, value in (entry.partition("\n") for entry in listed.split("\0") if entry):
            comment, cleanup = (comment, value) if name == "commit.cleanup" else (value, cleanup)
        if comment.lower() == "auto":  # Git's own comments come last, or end at the scissors.
            scissors = [line for line in lines if line[1:].rstrip() == _SCISSORS]
            last = next((line for line in scissors or reversed(lines) if line.strip()), "#")
            comment = last[0] if last[0] in _AUTO_COMMENTS else "#"
        return cls(lines, comment, cleanup in ("default", "strip"))

    @property
    def end(self) -> int:
        """The number of lines above the scissors. Git drops all that is below them."""
        marks = (
            n for n, line in enumerate(self.lines) if line.rstrip() == self.comment + _SCISSORS
        )
        return next(marks, len(self.lines))

    @property
    def diff(self) -> str:
        """What `git commit -v` shows below the scissors."""
        shown = dropwhile(lambda line: not line.startswith("diff --git "), self.lines[self.end :])
        # With `-vv`, a comment and then the unstaged changes follow.
        return "\n".join(takewhile(lambda line: not line.startswith(self.comment + " "), shown))

    @property
    def written(self) -> list[int]:
        """The lines that are neither blank nor comments."""
        above = enumerate(self.lines[: self.end])
        return [n for n, line in above if line.strip() and not line.startswith(self.comment)]

    @property
    def has_body(self) -> bool:
        return any(n > 0 and not _TRAILER.fullmatch(self.lines[n]) for n in self.written)

    def is_blank(self, *, from_template: bool = False) -> bool:
        """Whether it holds nothing but the trailers that `-s` and `--trailer` add."""
        # `Why: explain` in a template only looks like a trailer.
        trailer = _SIGNATURE if from_template else _TRAILER
        return all(n > 0 and trailer.fullmatch(self.lines[n]) for n in self.written)

    def with_message(self, message: str) -> str:
        """Git's first line is blank for the subject, and becomes the gap below it."""
        rest = self.lines[1:] if self.lines[:2] == ["", ""] else self.lines
        return "\n".join([message, *[""] * bool(rest[0].strip()), *rest])

    def with_comment(self, text: str) -> str:
        """Unchanged where git would keep the comment as part of the message."""
        end = self.end
        # With `--cleanup=scissors` git's comments are all below the line; with `-v`, above it.
        keeps_all = end < len(self.lines) and not self.lines[end - 1].startswith(self.comment)
        if not self.strips_comments or keeps_all or "will be kept" in "\n".join(self.lines[:end]):
            return "\n".join(self.lines)
        place = max(self.written, default=-1) + 1
        comments = [f"{self.comment} {line}" for line in text.split("\n")]
        return "\n".join([*self.lines[:place], *comments, *self.lines[place:]])
