"""From a request to ranked subjects, grounded in the change and in the repository's style."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ccrep_core.history.convention import split_label
from ccrep_core.models.backbones import fetch, load_tokenizer
from ccrep_core.models.engine import Engine
from ccrep_core.tasks.messages.brief import Brief
from ccrep_core.tasks.messages.drafting import Candidate, Drafter
from ccrep_core.tasks.messages.generators import Generator, ask
from ccrep_core.tasks.messages.graph import decoder_graph
from ccrep_core.tasks.messages.grounding import Grounds
from ccrep_core.tasks.messages.ranking import Ranker, candidate_features
from ccrep_core.tasks.messages.readings import distinct_readings
from ccrep_core.tasks.messages.request import MessageRequest, Suggestion
from ccrep_core.tasks.messages.salience import Salience
from ccrep_core.tasks.messages.spelling import Spelling
from ccrep_core.tasks.messages.tree import TokenTree
from ccrep_core.tasks.messages.trivial import plain_summary, trivial_subjects

DRAWS = 20
TEMPERATURE = 0.7

_ADVENTUROUS = 1.3


class Proposer:
    """Everything up to the ranking, which is trained on what this proposes."""

    def __init__(self, folder: Path, engine: Engine) -> None:
        graph = decoder_graph(folder)
        assert graph.backbone is not None
        self._engine, self._run, self._backbone = engine, engine.load(graph), fetch(graph.backbone)
        self._spelling = Spelling(load_tokenizer(self._backbone))
        self._salience = Salience.load(folder)
        # While someone types, each request has the same brief, so its prompt is read only once.
        self.drafter = lru_cache(maxsize=2)(self._drafter)

    def _drafter(self, brief: Brief) -> Drafter:
        tree = TokenTree(self._engine, self._run, self._backbone)
        return Drafter(brief, self._salience(brief), tree, self._spelling)

    def draw(
        self, request: MessageRequest, draws: int = DRAWS, temperature: float = TEMPERATURE
    ) -> list[Candidate]:
        convention, prefix = request.convention, request.prefix
        types = convention.types if convention.form == "conventional" else ()
        openings = [name + mark for name in types for mark in ":(" if name.startswith(prefix)]
        return self.drafter(request.brief).draw(prefix, openings, draws, temperature)


class Writer(Proposer):
    def __init__(self, folder: Path, engine: Engine) -> None:
        super().__init__(folder, engine)
        self._ranker = Ranker.load(folder)

    def write(
        self, request: MessageRequest, generator: Generator | None = None
    ) -> list[Suggestion]:
        drafter, drawn = self.drafter(request.brief), self.draw(request)

        def ranked(candidates: Sequence[Candidate]) -> list[Suggestion]:
            fitting = acceptable(candidates, request)
            if not fitting:
                return []
            features = candidate_features(fitting, drawn, drafter)
            confidences = self._ranker.confidence(features)
            order = (-self._ranker.score(features)).argsort(kind="stable")
            return [
                Suggestion(fitting[i].subject, "", round(float(confidences[i]), 3)) for i in order
            ]

        def from_elsewhere(subjects: Sequence[str]) -> list[Suggestion]:
            return ranked(drafter.score(_labelled(subjects, drawn, request))) if subjects else []

        found = from_elsewhere(trivial_subjects(request.brief))[:1]
        if generator and not found:
            found = from_elsewhere(ask(generator, request, drafter.salience, drafter.seed))
        found += ranked(drawn)
        if len(distinct_readings(found, request.prefix)) < request.count:
            found += ranked(self.draw(request, DRAWS + 2 * request.count, _ADVENTUROUS))
            found += from_elsewhere([plain_summary(request.brief)])
        if not found:  # Nothing fits, so the typed text or the bare facts have to do.
            subject = request.prefix or request.convention.restyle(plain_summary(request.brief))
            return [Suggestion(subject, "", 0.0)]
        rest = {suggestion.subject: suggestion for suggestion in reversed(found)}
        chosen = distinct_readings(found, request.prefix)
        chosen += [s for s in found if s not in chosen and rest[s.subject] is s]
        return chosen[: request.count]


def acceptable(
    candidates: Iterable[Candidate], request: MessageRequest, known: str = ""
) -> list[Candidate]:
    """Restyled, and without those that invent a name or break the convention.

    `known` is text that is true of the change, though not in it.
    """
    convention, prefix = request.convention, request.prefix
    grounds = Grounds(request.brief.change, f"{prefix}\n{known}")
    kept: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -sum(candidate.odds)):
        subject = convention.restyle(candidate.subject)
        if not subject.startswith(prefix):  # What was typed stays, in whatever style.
            subject = candidate.subject
        is_in_style = bool(prefix) or not convention.breaches(subject)
        is_whole = _is_whole(subject) and subject.startswith(prefix)
        if is_whole and is_in_style and not grounds.unfounded(subject):
            kept.setdefault(subject, replace(candidate, subject=subject))
    return list(kept.values())


def _is_whole(subject: str) -> bool:
    summary = split_label(subject)[1]
    is_closed = subject.count("`") % 2 == 0 and subject.count("(") <= subject.count(")")
    return is_closed and bool(re.search(r"\w", summary)) and not summary.endswith((":", ","))


def _labelled(
    subjects: Sequence[str], drawn: Sequence[Candidate], request: MessageRequest
) -> list[str]:
    """Each subject also under the labels, such as `chore: `, that the model gave this change."""
    votes: Counter[str] = Counter()
    for candidate in drawn:
        votes[split_label(candidate.subject)[0]] += candidate.draws
    area = re.sub(
        r"[^\w.-]", "", request.brief.change.files[0].path.split("/")[0].rsplit(".", 1)[0]
    )
    default = {"conventional": "chore: ", "area": f"{area or 'repo'}: "}
    labels = [label for label, _ in votes.most_common(3)]
    labels.append(default.get(request.convention.form or "", ""))
    # Where the case is no convention, the model gets to choose that too.
    variants = [
        subject if split_label(subject)[0] else label + case(subject[0]) + subject[1:]
        for subject in subjects
        for label in labels
        for case in (str.upper, str.lower)
    ]
    return list(dict.fromkeys(map(request.convention.restyle, variants)))
