"""The habits that a repository's subjects share, and how to make a subject keep them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from ccrep_core.history.past import Past
from ccrep_core.history.subjects import TICKET, is_release, plain_subject
from ccrep_core.settings import RepositorySettings

Form = Literal["conventional", "area", "plain"]

TYPES = ("fix", "feat", "docs", "test", "refactor", "perf", "style", "build", "ci", "chore")

_LABEL = re.compile(r"(?:[\w./+*-]+(?:, ?[\w./+*-]+)*(?:\([^()]*\))?!?: |\[[^\[\]]+\] )+")
_TYPE = re.compile(r"([a-z]+)(?:\([^()]+\))?!?: ")
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z'-]*(?=[ ,]|\.?$)")
_TICKET_PLACE = re.compile(
    rf"^(?P<before>\[?){TICKET}(?P<after>\]?(?::| -)? )| (?P<end>[(\[]){TICKET}[)\]]$"
)
_FORMS: dict[Form | None, str] = {
    "conventional": "Subjects here start with a type, such as `fix: `.",
    "area": "Subjects here start with the area that they change.",
    "plain": "Subjects here have no prefix.",
}
_SUBJECTS_READ = 150
_FEWEST_SUBJECTS = 3
_HABIT = 0.7  # The share of subjects that makes a habit a convention.
_USUAL_LENGTH = 72


class Convention(Struct, frozen=True):
    """None means that the repository has no settled habit.

    `ticket` is how a subject carries one, such as `[{ticket}] {subject}`. The defaults, for a
    repository with no history, are a plain imperative subject.
    """

    form: Form | None = "plain"
    capital: bool | None = True
    full_stop: bool | None = False
    max_length: int = _USUAL_LENGTH
    types: tuple[str, ...] = TYPES
    ticket: str | None = None
    ticket_projects: tuple[str, ...] = ()

    def restyle(self, subject: str) -> str:
        """Mends what can be mended without changing what the subject says."""
        label, summary = split_label(subject)
        if self.form == "plain":
            label = ""
        if self.capital is not None and _PLAIN_WORD.match(summary):
            summary = (summary[0].upper() if self.capital else summary[0].lower()) + summary[1:]
        if self.full_stop is not None and not summary.endswith(("..", "?", "!")):
            summary = summary.removesuffix(".") + "." * self.full_stop
        return label + summary

    def breaches(self, subject: str) -> list[str]:
        """How the subject departs from the convention, in words for its author."""
        _, summary = split_label(subject)
        found = [] if self.keeps_form(subject) else [_FORMS[self.form]]
        if self.capital is not None and _is_capital(summary) == (not self.capital):
            found.append(f"Summaries here start in {'upper' if self.capital else 'lower'} case.")
        if self.full_stop is not None and _has_full_stop(summary) == (not self.full_stop):
            found.append(f"Subjects here end with{'' if self.full_stop else 'out'} a full stop.")
        if len(subject) > self.max_length:
            found.append(f"Subjects here have at most {self.max_length} characters.")
        return found

    def keeps_form(self, subject: str) -> bool:
        form = self.form_of(subject)
        return self.form in (None, form) or (self.form, form) == ("area", "conventional")

    def form_of(self, subject: str) -> Form:
        typed = _TYPE.match(subject)
        if typed and typed[1] in (*self.types, "revert"):
            return "conventional"
        return "area" if split_label(subject)[0] else "plain"


def split_label(subject: str) -> tuple[str, str]:
    """`net: ` or `fix(net): `, and the summary after it."""
    label = _LABEL.match(subject)
    return (label[0], subject[label.end() :]) if label else ("", subject)


def find_convention(past: Past, settings: RepositorySettings) -> Convention:
    written = [
        entry.subject
        for entry in past.entries[: 10 * _SUBJECTS_READ]
        if not entry.by_bot and not entry.subject.startswith(("Revert ", "fixup!", "squash!"))
    ]
    written = [subject for subject in written[:_SUBJECTS_READ] if not is_release(subject)]
    found = _habits(written) if len(written) >= _FEWEST_SUBJECTS else Convention()
    forced = settings.style not in ("auto", found.form)
    return Convention(
        form=found.form if settings.style == "auto" else settings.style,
        capital=settings.style == "plain" if forced else found.capital,
        full_stop=found.full_stop,
        max_length=settings.max_subject_length or found.max_length,
        types=found.types,
        ticket=found.ticket,
        ticket_projects=found.ticket_projects,
    )


def _habits(written: Sequence[str]) -> Convention:
    subjects = [plain_subject(subject) for subject in written]
    summaries = [split_label(subject)[1] for subject in subjects]
    forms = Counter(map(Convention().form_of, subjects))
    form: Form | None = None
    if forms["conventional"] >= _HABIT * len(subjects):
        form = "conventional"
    elif forms["plain"] <= (1 - _HABIT) * len(subjects):
        form = "area"
    elif forms["plain"] >= 0.9 * len(subjects):  # An occasional label is often a habit as well.
        form = "plain"
    used = Counter(typed[1] for typed in map(_TYPE.match, subjects) if typed)
    own_types = [name for name, uses in used.items() if uses >= 3 and form == "conventional"]
    lengths = sorted(map(len, subjects))
    longest_usual = lengths[int(0.95 * len(lengths))]
    keeps_fifty = longest_usual <= 50 and len(lengths) >= 50
    return Convention(
        form=form,
        capital=_habit(map(_is_capital, summaries)),
        full_stop=_habit(map(_has_full_stop, summaries)),
        max_length=50 if keeps_fifty else min(max(longest_usual, _USUAL_LENGTH), 100),
        types=tuple(dict.fromkeys([*TYPES, *own_types])),
        ticket=_ticket_habit(written),
        ticket_projects=tuple(
            {t.partition("-")[0]: 0 for t in re.findall(TICKET, " ".join(written))}
        ),
    )


def _habit(observations: Iterable[bool | None]) -> bool | None:
    counts = Counter(observation for observation in observations if observation is not None)
    return next((habit for habit, n in counts.items() if n >= _HABIT * counts.total()), None)


def _ticket_habit(subjects: Sequence[str]) -> str | None:
    shapes: Counter[str] = Counter()
    for found in filter(None, map(_TICKET_PLACE.search, subjects)):
        if found["end"]:
            shapes["{subject} ({ticket})" if found["end"] == "(" else "{subject} [{ticket}]"] += 1
        else:
            shapes[f"{found['before']}{{ticket}}{found['after']}{{subject}}"] += 1
    return shapes.most_common(1)[0][0] if shapes.total() >= 0.4 * len(subjects) else None


def _is_capital(summary: str) -> bool | None:
    """None where the first word is a name, whose case is not the author's choice."""
    return summary[0].isupper() if _PLAIN_WORD.match(summary) else None


def _has_full_stop(summary: str) -> bool | None:
    return None if summary.endswith(("..", "?", "!")) else summary.endswith(".")
