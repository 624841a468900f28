"""Puts the repository's kind of label, such as `docs: `, on subjects that come without one."""

import re
from collections import Counter
from collections.abc import Sequence

from ccrep_core.history.convention import split_label
from ccrep_core.tasks.messages.claims import Claims
from ccrep_core.tasks.messages.drafting import Candidate
from ccrep_core.tasks.messages.request import MessageRequest


def labelled(
    subjects: Sequence[str], drawn: Sequence[Candidate], claims: Claims, request: MessageRequest
) -> list[str]:
    label, lower = _best_label(drawn, claims, request), _starts_lower(drawn)
    return [
        request.convention.restyle(
            subject
            if split_label(subject)[0]
            else label + (subject[0].lower() if lower else subject[0]) + subject[1:]
        )
        for subject in subjects
    ]


def _best_label(drawn: Sequence[Candidate], claims: Claims, request: MessageRequest) -> str:
    """The one that the model drew most, among those that fit the convention and the change."""
    convention = request.convention
    votes: Counter[str] = Counter()
    for candidate in drawn:
        votes[claims.relocate(split_label(candidate.subject)[0])] += candidate.draws
    for label, _ in votes.most_common():
        fits = convention.keeps_form(label) and not claims.refutes_label(label)
        if fits and not claims.grounds.unfounded(label):
            return label
    if convention.form == "conventional":
        return f"{claims.plainest_type}: "
    top = request.brief.change.files[0].path.split("/")[0].rsplit(".", 1)[0]
    return f"{re.sub(r'[^A-Za-z0-9_.-]', '', top) or 'repo'}: " if convention.form == "area" else ""


def _starts_lower(drawn: Sequence[Candidate]) -> bool:
    """Where the case is no convention, the model's drafts settle it."""
    lower = sum(draft.draws for draft in drawn if split_label(draft.subject)[1][:1].islower())
    return 2 * lower > sum(draft.draws for draft in drawn)
