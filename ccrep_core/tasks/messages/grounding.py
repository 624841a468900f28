"""Finds names, versions and numbers in a subject that its change does not back."""

import re
from copy import copy

from ccrep_core.change.model import Change
from ccrep_core.change.secrets import BLANK
from ccrep_core.change.words import words
from ccrep_core.history.subjects import TICKET

_VERSION = r"(?<![\d.])\d+(?:\.\d+)+"
_SPECIFIC = re.compile(
    rf"`[^`]+`|{TICKET}|(?:#|\bgh-)\d+|{_VERSION}(?:-?(?:alpha|beta|rc|dev)[.\d]*\d)?"
    r"|[\w$]+(?:(?:\.|::|#|->)[A-Za-z_$][\w$]+)+(?:\.[a-z]\b)?"  # Qualified names and file names.
    r"|\b[A-Za-z_]\w+\.[A-Za-z]\b"  # Such as `pool.c`, but not `e.g`.
    r"|\b\w+(?=\(\))|(?<!\S)--[a-z][\w-]+"
    r"|\b(?:\w*(?:[A-Za-z0-9]_|_[A-Za-z0-9]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z]\d)\w*|\d+)\b(?!\.\d)"
)
_NAME = re.compile(r"[\w$]+")


class Grounds:
    """The text that a subject may take its specifics from: the change and what the user typed."""

    def __init__(self, change: Change) -> None:
        parts = []
        for file in change.files:
            parts += [file.path, file.old_path or ""]
            parts += [text for hunk in file.hunks for text in (hunk.heading, hunk.body)]
        self._text, self._spellings = "", dict[str, None]()
        self._names, self._versions = set[str](), set[str]()
        self._read("\n".join(parts))

    def with_text(self, typed: str) -> "Grounds":
        wider = copy(self)
        wider._read(typed)
        return wider

    def unfounded(self, subject: str) -> list[str]:
        found = [claim for claim in _SPECIFIC.findall(subject) if not self._backs(claim.lower())]
        return found + [BLANK] * (BLANK in subject)

    def respell(self, subject: str) -> str:
        """Gives each identifier the letter case that it has in the change."""

        def as_written(name: re.Match[str]) -> str:
            if name[0] in self._spellings:
                return name[0]
            return next((s for s in self._spellings if s.lower() == name[0].lower()), name[0])

        return _SPECIFIC.sub(lambda claim: _NAME.sub(as_written, claim[0]), subject)

    def _read(self, text: str) -> None:
        self._text = f"{text.lower()}\n{self._text}"
        self._names = self._names | set(_NAME.findall(text.lower())) | words(text)
        self._spellings = dict.fromkeys(_NAME.findall(text)) | self._spellings
        self._versions = self._versions | set(re.findall(_VERSION, text))

    def _backs(self, claim: str) -> bool:
        if version := re.match(_VERSION, claim):
            # `3.12` is a fair way to speak of 3.12.1, but `3.1` is not.
            known = any((found + ".").startswith(version[0] + ".") for found in self._versions)
            return known and claim in self._text
        if re.fullmatch(r"[^`]*[.:#-][^`]*", claim):  # A reference, flag, file or qualified name.
            return bool(re.search(rf"(?<!\w){re.escape(claim)}(?!\w)", self._text))
        return all(
            name in self._names or re.sub(r"^v(?=\d)|s$", "", name) in self._names
            for name in _NAME.findall(claim)
        )
