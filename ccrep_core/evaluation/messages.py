"""Suggests subjects for listed commits, as `ccrep suggest --commit` does, and scores them."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from msgspec import Struct
from tqdm import tqdm

from ccrep_core import service
from ccrep_core.models.metrics import interval
from ccrep_core.settings import Settings
from ccrep_core.tasks.messages.grounding import Grounds
from ccrep_core.tasks.messages.overlap import rouge_l
from ccrep_core.tasks.messages.request import Suggestion
from ccrep_core.training.repositories import Project, clone_folder, read_table

_NEXT_WORD = re.compile(r"\s*\S+")


class Case(Struct, frozen=True):
    """`in_style` is None where the repository has no convention."""

    repository: str
    commit: str
    reference: str
    nearest: str
    suggestions: list[Suggestion]
    grounded: bool
    in_style: bool | None
    characters_saved: int | None


def run_cases(table: Path, clones: str, settings: Settings, *, typing: bool) -> Iterator[Case]:
    """With `typing`, each real subject is also typed out, which takes several times longer."""
    for name, commit in tqdm(read_table(table, ["repository", "commit"]), unit="commit"):
        repository = Project(name, clone_folder(clones, name), commit, "dev").open()
        source = service.commit(repository, commit)
        if source.base:
            service.index(repository, source.base, for_review=False, settings=settings)
        suggester = service.Suggester(source, settings)
        found = suggester.suggest(count=3).suggestions
        reference = re.sub(r"\s*\(#\d+\)", "", source.message.partition("\n")[0]).strip()
        convention, similar = suggester.convention, suggester.brief.precedent.similar
        has_habits = {convention.form, convention.capital, convention.full_stop} != {None}
        yield Case(
            name,
            commit,
            reference,
            similar[0][0] if similar else "",
            found,
            not Grounds(source.change).unfounded(found[0].subject),
            not convention.breaches(found[0].subject) if has_habits else None,
            characters_saved(reference, _continuation_by(suggester)) if typing else None,
        )


def characters_saved(subject: str, complete: Callable[[str], str]) -> int:
    """Types `subject`, accepting each word that is offered exactly right.

    As in an editor, a suggestion stays until the typed text leaves it.
    """
    typed, saved, shown = 0, 0, complete("")
    while word := _NEXT_WORD.match(subject, typed):
        if not shown.startswith(subject[:typed]) or len(shown) == typed:
            shown = complete(subject[:typed])
        offered = _NEXT_WORD.match(shown, typed)
        is_right = offered is not None and offered[0] == word[0]
        saved += len(word[0]) * is_right
        typed = word.end() if is_right else typed + 1
    return saved


def summarize(cases: Sequence[Case]) -> dict[str, object]:
    scores = [[100 * rouge_l(s.subject, c.reference) for s in c.suggestions] for c in cases]
    first, styles = np.array([row[0] for row in scores]), [case.in_style for case in cases]
    figures: dict[str, object] = {
        "cases": len(cases),
        "rouge_l": first.mean().item(),
        "rouge_l_interval": interval(lambda rows: first[rows].mean(), np.zeros(len(cases))),
        "nearest_neighbour": 100 * fmean(rouge_l(c.nearest, c.reference) for c in cases),
        "best_of_three": fmean(map(max, scores)),
        "grounded": 100 * fmean(case.grounded for case in cases),
        "in_style": 100 * fmean([s for s in styles if s is not None] or [True]),
    }
    if cases[0].characters_saved is not None:
        saved = sum(case.characters_saved or 0 for case in cases)
        figures["characters_saved"] = 100 * saved / sum(len(case.reference) for case in cases)
    return figures


def _continuation_by(suggester: service.Suggester) -> Callable[[str], str]:
    return lambda prefix: suggester.suggest(prefix=prefix).suggestions[0].subject
