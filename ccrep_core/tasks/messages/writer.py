"""From a request to ranked subjects."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ccrep_core.models.engine import Engine
from ccrep_core.tasks.messages.brief import Brief
from ccrep_core.tasks.messages.drafting import Candidate
from ccrep_core.tasks.messages.generators import Generator, ask
from ccrep_core.tasks.messages.proposer import DRAWS, Proposals, Proposer
from ccrep_core.tasks.messages.ranking import Ranker
from ccrep_core.tasks.messages.readings import distinct_readings
from ccrep_core.tasks.messages.request import MessageRequest, Suggestion
from ccrep_core.tasks.messages.trivial import plain_summary
from ccrep_core.tasks.review.reviewer import Reviewer

_ADVENTUROUS = 1.3
_WORTH_OF_NEXT_WORD = 0.5


class Writer:
    def __init__(self, folder: Path, reviewer: Reviewer, engine: Engine) -> None:
        self._proposer, self._ranker = Proposer(folder, reviewer, engine), Ranker.load(folder)

    def write(
        self,
        request: MessageRequest,
        generator: Generator | None = None,
        author: Callable[[Brief], list[str]] | None = None,
    ) -> list[Suggestion]:
        """An `author` has ranked its own subjects, so those that pass keep its order."""
        proposals, brief = self._proposer.propose(request), request.brief
        found = self._read_off(proposals.findings.trivial, proposals)[:1]
        if generator and not found:
            answers = ask(generator, request, proposals.drafter.salience, proposals.drafter.seed)
            found = self._ranked(proposals.acceptable(proposals.adopt(answers)), proposals)
        for subject in author(brief) if author and not found else ():
            if len(found) < request.count:
                found += self._ranked(proposals.acceptable(proposals.adopt([subject])), proposals)
        found += self._ranked(proposals.usual(), proposals)
        if len(distinct_readings(found, request.prefix)) < request.count:
            more = proposals.draw(DRAWS + 2 * request.count, _ADVENTUROUS)
            found += self._ranked(proposals.vetted(more), proposals)
            found += self._read_off([plain_summary(brief)], proposals)
        if not found:  # Nothing fits, so the typed text or the bare facts have to do.
            subject = request.prefix or request.convention.restyle(plain_summary(brief))
            return [Suggestion(subject, "", 0.0)]
        first_of_each = {suggestion.subject: suggestion for suggestion in reversed(found)}
        chosen = distinct_readings(found, request.prefix)
        chosen += [s for s in found if s not in chosen and first_of_each[s.subject] is s]
        return chosen[: request.count]

    def _read_off(self, facts: Sequence[str], proposals: Proposals) -> list[Suggestion]:
        """Subjects made from the change's bare facts, which need no other grounds."""
        candidates = proposals.acceptable(proposals.adopt(facts), known="\n".join(facts))
        return self._ranked(candidates, proposals)

    def _ranked(self, candidates: Sequence[Candidate], proposals: Proposals) -> list[Suggestion]:
        worths = {}
        for candidate in candidates:
            worth, confidence = self._ranker(proposals.signals(candidate))
            if proposals.request.prefix:  # Someone who is typing takes a word at a time.
                worth += _WORTH_OF_NEXT_WORD * proposals.next_word_share(candidate.subject)
            worths[Suggestion(candidate.subject, "", round(confidence, 3))] = worth
        return sorted(worths, key=lambda suggestion: -worths[suggestion])
