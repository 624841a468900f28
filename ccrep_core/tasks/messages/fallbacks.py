"""Plain subjects: what the model thinks a change is about, without its guess at what was done."""

import re
from collections import Counter
from collections.abc import Sequence

from ccrep_core.change.model import Change
from ccrep_core.change.roles import Role
from ccrep_core.history.convention import split_label
from ccrep_core.tasks.messages.claims import LINKS
from ccrep_core.tasks.messages.drafting import Candidate
from ccrep_core.tasks.messages.evidence import Evidence
from ccrep_core.tasks.messages.readings import stems
from ccrep_core.tasks.messages.trivial import plainest_verb

_TOPICS = 3
_VAGUE = stems("test typo support bug error issue missing new more unused code type")
_LEAD_IN = re.compile(r"^((an?|the|new|missing|unused|more|some|unnecessary|redundant) )+")
# A clause, or a phrase that starts with a verb, does not read as the object of "Update".
_NOT_A_THING = re.compile(
    r"^(\w+ing|use|add|fix|remove|make|avoid|allow|get|set|run|up|out)( |$)"
    r"|\b(is|are|was|be|not|no|it|has|have|does|can|should|only|all)\b|\d\.\d|[,;:()]"
)
_KINDS = {Role.TEST: ("tests", "test|spec"), Role.DOC: ("docs", r"doc|readme|guide|\.\w+$")}


def fallback_subjects(change: Change, evidence: Evidence, drawn: Sequence[Candidate]) -> list[str]:
    """A plain verb with the main file, or with a phrase of the drafts that a line bears out."""
    places = evidence.paths + evidence.headings + evidence.edits
    votes: Counter[str] = Counter()
    for draft in drawn:
        after_verb = split_label(draft.subject)[1].partition(" ")[2]
        for phrase in LINKS.split(f" {after_verb.rstrip('.')} "):
            votes[_LEAD_IN.sub("", phrase.strip())] += draft.draws + 1
    topics = [
        phrase
        for phrase, _ in votes.most_common()
        if re.search("[A-Za-z]{3}", phrase) and not _NOT_A_THING.search(phrase)
        if (named := stems(phrase)) - _VAGUE and any(named <= place for place in places)
    ]
    verb, main = plainest_verb(change.files), change.files[0]
    subjects = [f"{verb} {topic}{_kind_of(change, topic)}" for topic in topics[:_TOPICS]]
    return subjects + [f"Update {main.name}"] * (
        main.status == "modified" and main.name.isprintable()
    )


def _kind_of(change: Change, topic: str) -> str:
    """Only its tests or its docs are updated, so the subject has to say that."""
    role, *others = {file.role for file in change.files}
    if others or role not in _KINDS:
        return ""
    kind, says_so = _KINDS[role]
    return "" if re.search(says_so, topic, re.IGNORECASE) else f" {kind}"
