"""Plain subjects: what the model thinks the change is about, without its guess at what was done."""

import re
from collections import Counter
from collections.abc import Sequence

from ccrep_core.change.roles import Role
from ccrep_core.history.convention import split_label
from ccrep_core.tasks.messages.brief import Brief
from ccrep_core.tasks.messages.claims import LINKS
from ccrep_core.tasks.messages.drafting import Candidate
from ccrep_core.tasks.messages.readings import stems

_TOPICS = 4
_VAGUE = stems("test typo support bug error issue missing new more unused not no it code type")


def plain_subjects(brief: Brief, drawn: Sequence[Candidate]) -> list[str]:
    """`Update` and a phrase that the drafts agree on and whose words stand together in the change."""
    files = brief.change.files
    passages = [file.path for file in files]
    passages += [text for f in files for hunk in f.hunks for text in (hunk.heading, *hunk.lines)]
    places = [stems(passage) for passage in passages]
    votes: Counter[str] = Counter()
    for draft in drawn:
        after_verb = split_label(draft.subject)[1].partition(" ")[2]
        for phrase in LINKS.split(f" {after_verb.rstrip('.')} "):
            votes[re.sub(r"^(an?|the|new|missing|unused) ", "", phrase.strip())] += draft.draws + 0.2
    topics = [
        phrase
        for phrase, _ in votes.most_common()
        if re.search("[A-Za-z]{3}", phrase)
        and stems(phrase) - _VAGUE
        and not re.search(r"\d\.\d", phrase)
        and any(stems(phrase) <= place for place in places)
    ]
    roles = {file.role for file in files}
    kind = "tests" if roles == {Role.TEST} else "docs" if roles == {Role.DOC} else ""
    return [
        f"Update {topic}" + f" {kind}" * bool(kind and not re.search(r"test|doc|readme|\.\w+$", topic, re.I))
        for topic in topics[:_TOPICS]
    ]
