"""Where in a change the words of a subject are found."""

from collections.abc import Iterable
from itertools import pairwise

from ccrep_core.change.model import Change
from ccrep_core.change.roles import Role
from ccrep_core.change.syntax import defined_name, is_comment
from ccrep_core.tasks.messages.claims import LINKS
from ccrep_core.tasks.messages.readings import stems


class Evidence:
    """The stems of each part of a change."""

    def __init__(self, change: Change) -> None:
        hunks = [(file.role, hunk) for file in change.files for hunk in file.hunks]
        lines = [
            (role, line[0], line[1:], stems(line)) for role, hunk in hunks for line in hunk.lines
        ]
        edits = [line for line in lines if line[1] != " "]
        self.paths = [stems(file.path) for file in change.files]
        self.headings = [stems(hunk.heading) for _, hunk in hunks]
        self.edits = [found for *_, found in edits]
        self._edited_text = " ".join(text for _, _, text, _ in edits).lower()
        added, removed, kept = (
            _union(found for _, own, _, found in lines if own == sign) for sign in "+- "
        )
        defined, undefined = (
            stems(
                " ".join(
                    defined_name(text.strip()) or "" for _, own, text, _ in edits if own == sign
                )
            )
            for sign in "+-"
        )
        paths, headings = _union(self.paths), _union(self.headings)
        self.everything = added | removed | kept | paths | headings
        self._parts = {
            "new": added - removed - kept - headings,
            "gone": removed - added,
            "edited": added & removed,
            "untouched": (kept | headings) - added - removed,
            "defined": defined - undefined,
            "paths": paths,
            "headings": headings,
            "code": _union(
                found
                for role, _, text, found in edits
                if role == Role.SOURCE and not is_comment(text)
            ),
            "prose": _union(
                found
                for role, sign, text, found in edits
                if sign == "+" and (role in (Role.DOC, Role.CHANGELOG) or is_comment(text))
            ),
        }

    def __call__(self, text: str) -> dict[str, float]:
        """Of what follows a subject's verb. Its object is what comes before any preposition."""
        claimed, target = stems(text), stems(LINKS.split(f" {text} ")[0])
        pairs = [" ".join(pair) for pair in pairwise(text.split())]
        quoted = sum(pair.lower() in self._edited_text for pair in pairs)
        places = self.paths + self.edits
        return {
            **{f"in_{name}": _share(claimed, part) for name, part in self._parts.items()},
            **{
                f"object_{n}": _share(target, self._parts[n])
                for n in ("new", "gone", "defined", "paths")
            },
            "object_unbacked": _share(target, target - self.everything),
            "in_a_path": max(_share(claimed, path) for path in self.paths),
            "in_a_line": max((_share(claimed, line) for line in self.edits), default=0),
            "quoted": quoted / len(pairs) if pairs else 1,
            # Pairs of neighbouring words that stand together nowhere in the change.
            "apart": sum(
                len(pair) > 1 and not any(pair <= p for p in places) for pair in map(stems, pairs)
            ),
        }


def _union(parts: Iterable[set[str]]) -> set[str]:
    return set[str]().union(*parts)


def _share(words: set[str], among: set[str]) -> float:
    return len(words & among) / max(len(words), 1)
