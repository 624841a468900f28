"""Checks what a subject's type and verb claim against what the change does."""

import re
from difflib import SequenceMatcher

from ccrep_core.change.align import align_lines
from ccrep_core.change.model import Change, Hunk
from ccrep_core.change.roles import Role
from ccrep_core.change.syntax import is_comment
from ccrep_core.change.words import tokens, words
from ccrep_core.history.convention import split_label
from ccrep_core.tasks.messages.grounding import Grounds
from ccrep_core.tasks.messages.readings import stems

LINKS = re.compile(r" (?:to|for|in|into|from|with|when|on|of|as|by|and|that|if|instead|using) ")

_VERBS = {
    kind: re.compile(rf"({words})(s|e?d|ing)?$")
    for kind, words in {
        "add": "add|introduce|implement|create|support",
        "remove": "remove|drop|delete",
        "fix": "fixe?|correct",
        "use": "use",
        "move": "rename|move",
        "deny": "avoid|prevent|don't|do|no|skip|reject|disallow|stop|only",
        "soft": "update|improve|change|clarify|refactor|adjust|tweak|revise|document|prepare",
    }.items()
}
_GENERIC = stems(
    "test unit case coverage support doc documentation new more missing unused unnecessary some"
    " option method function changelog entry note check redundant deprecated old code"
)
_PROSE = {Role.DOC, Role.CHANGELOG, Role.SOURCE}  # Source holds comments.
_PATH_LABEL = re.compile(r"[\w.-]+(/[\w.-]+)+(?=: )")
_LONGEST_AREA = 40
_CI = re.compile(r"^\.|\bci\b|\.ya?ml$|^(scripts|tools)/|Jenkinsfile", re.IGNORECASE)
_TESTS = re.compile(r"\b(test\w*|specs?|coverage)\b")
_DOCS = re.compile(r"doc|readme|changelog|comment|typo|note|link|mention|releas|guide|example")


class Claims:
    def __init__(self, change: Change) -> None:
        self.grounds, files = Grounds(change), change.files
        hunks = [(file, hunk) for file in files for hunk in file.hunks]
        added, removed, kept = (
            [line[1:] for _, hunk in hunks for line in hunk.lines if line[0] == sign]
            for sign in "+- "
        )
        paths = {
            s: [f.path for f in files if f.status == s] for s in ("added", "deleted", "modified")
        }
        self._added, self._removed = "\n".join(added), "\n".join(removed)
        before = " ".join([*removed, *kept, *paths["modified"], *(h.heading for _, h in hunks)])
        self._new = set(tokens(" ".join([*added, *paths["added"]]))) - set(tokens(before))
        self._new |= stems(" ".join([*added, *paths["added"]])) - stems(before)
        self._gone = stems(" ".join([*removed, *paths["deleted"]])) - stems(self._added)
        self._roles = {file.role for file in files}
        self._edits_code = any(
            _code(hunk, "+") != _code(hunk, "-") for file, hunk in hunks if file.role == Role.SOURCE
        )
        self._paths = [file.path for file in files]
        self._has_ci = any(map(_CI.search, self._paths))
        self._is_about_tests = Role.TEST in self._roles or any(map(_TESTS.search, self._paths))
        self._growth = change.added / (sum(file.churn for file in files) + 1)
        self._moves = any(file.status != "modified" for file in files)
        self._respells = bool(hunks) and all(
            _is_respelling(old or "", new or "")
            for old, new, number in align_lines(hunk for _, hunk in hunks[:10])
            if number
        )

    def __call__(self, subject: str) -> dict[str, float]:
        label, summary = split_label(subject.lower())
        first, _, rest = summary.partition(" ")
        verb = next((kind for kind, pattern in _VERBS.items() if pattern.match(first)), None)
        target = LINKS.split(f" {rest} ")[0]
        named = stems(target) - _GENERIC
        is_new = bool((named | set(tokens(target))) & self._new)
        is_old_version = any(
            version not in self._added for version in re.findall(r" to v?(\d[\d.]*\d)", summary)
        )
        has_tests, has_code = Role.TEST in self._roles, self._edits_code
        only_tests, only_prose = self.plainest_type == "test", self.plainest_type == "docs"
        doubts = [
            verb == "add" and (self._growth < 0.5 or (bool(named) and not is_new)),
            verb == "remove" and not (named & self._gone if named else self._growth < 0.4),
            verb == "use" and not is_new,
            verb == "move" and not self._moves and not (self._gone and self._new),
            verb == "fix" and not has_code and not self._removed,
            bool(re.search(r"\b(typos?|spelling|grammar)\b", summary)) and not self._respells,
            is_old_version,
        ]
        wrong_kind = [
            self.refutes_label(label),
            only_tests and not _TESTS.search(label + summary),
            only_prose and verb != "soft" and not _DOCS.search(label + summary),
            bool(_TESTS.search(summary)) and not has_tests and Role.CONFIG not in self._roles,
        ]
        return {
            "contradicted": any(doubts),
            "wrong_kind": any(wrong_kind),
            "soft_verb": verb == "soft",
            "adds_the_new": verb == "add" and is_new,
            "adds": verb == "add",
            "fixes": verb == "fix",
            "removes": verb == "remove",
            "updates": first.startswith("updat"),
            "typed_fix": type_of(label) == "fix",
            "typed_feature": type_of(label) == "feat",
            "typed_plainly": type_of(label) in ("build", "chore", "ci", "docs", "test"),
            "says_test": "test" in summary,
            "says_docs": "doc" in label + summary,
            "has_tests": has_tests,
            "growth": self._growth,
            "denies": verb == "deny",
            "other_verb": verb is None,
            "tests_not_code": has_code and bool(_TESTS.search(summary)),
            "has_number": bool(re.search(r"\b\d", summary)),
            "only_prose": only_prose,
            "only_tests": only_tests,
            "fixes_with_growth": self._growth * (verb == "fix"),
            "phrases": len(LINKS.findall(summary)),
        }

    def refutes_label(self, label: str) -> bool:
        """Whether the label names a kind of change that the files rule out."""
        kind = type_of(label)
        if kind in ("ci", "test", "tests"):
            return self._edits_code or not (self._has_ci or (self._is_about_tests and kind != "ci"))
        if kind in ("doc", "docs", "style"):
            return self._edits_code
        if kind in ("feat", "fix", "perf", "refactor"):
            return self.plainest_type != "chore"
        return False

    def relabel(self, subject: str) -> str:
        """With the plainest type or place instead of one that the files rule out."""
        label, summary = split_label(self.relocate(subject))
        if not self.refutes_label(label):
            return label + summary
        return re.sub(r"\w+", self.plainest_type, label, count=1) + summary

    def relocate(self, subject: str) -> str:
        """A label such as `net/http: ` has to be where a file of the change is."""
        area = _PATH_LABEL.match(subject)
        if not area or any(set(tokens(area[0])) <= words(path) for path in self._paths):
            return subject
        folder = re.sub(r"[^\w./-]", "-", self._paths[0].rpartition("/")[0] or self._paths[0])
        shown = folder if len(folder) <= _LONGEST_AREA else folder.rpartition("/")[2]
        return shown + subject[area.end() :]

    @property
    def plainest_type(self) -> str:
        """The Conventional Commits type that claims no more than the kinds of file show."""
        if not self._edits_code and self._roles <= _PROSE:
            return "docs"
        return "test" if self._roles == {Role.TEST} else "chore"


def type_of(subject: str) -> str:
    """The first word of its label, such as `fix` of `fix(pool): `."""
    return re.split(r"\W", split_label(subject)[0].lower())[0]


def _code(hunk: Hunk, sign: str) -> str:
    lines = (line[1:] for line in hunk.lines if line[0] == sign)
    return "".join("".join(line.split()) for line in lines if not is_comment(line))


def _is_respelling(old: str, new: str) -> bool:
    before, after = set(old.split()), set(new.split())
    was, now = " ".join(sorted(before - after)), " ".join(sorted(after - before))
    is_slight = len(was + now) <= 6 or SequenceMatcher(None, was, now).ratio() >= 0.7
    return bool(old and new) and is_slight and len(was) < 60
