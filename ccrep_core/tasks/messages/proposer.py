"""Comes up with candidate subjects that are grounded and in style, and measures them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from ccrep_core.change.excerpt import excerpt
from ccrep_core.change.model import Change
from ccrep_core.change.roles import Role
from ccrep_core.history.convention import split_label
from ccrep_core.models.backbones import fetch, load_tokenizer
from ccrep_core.models.engine import Engine
from ccrep_core.tasks.messages.brief import Brief
from ccrep_core.tasks.messages.drafting import Candidate, Drafter
from ccrep_core.tasks.messages.fallbacks import fallback_subjects
from ccrep_core.tasks.messages.graph import decoder_graph
from ccrep_core.tasks.messages.labels import labelled
from ccrep_core.tasks.messages.request import MessageRequest
from ccrep_core.tasks.messages.salience import Salience
from ccrep_core.tasks.messages.signals import Findings, Signals
from ccrep_core.tasks.messages.spelling import Spelling
from ccrep_core.tasks.messages.tree import TokenTree
from ccrep_core.tasks.review.dossier import EXCERPT_CHARACTERS
from ccrep_core.tasks.review.reviewer import Reviewer

DRAWS = 20
TEMPERATURE = 0.7

_DRAWS_AFTER_PREFIX = 8  # Less is left to choose, and someone is typing.
_BROKEN = re.compile(
    r"(?:[:,]| (?:an?|and|for|is|of|or|the|to|when|with))$|\b(\w+) \1s?\b"
    r"|\[[-+]|\[[^]]* => ",  # The prompt's marks for an edit.
    re.IGNORECASE,
)
_EMPTY = re.compile(r"\w+ (an? |the )?(bug|code|error|file|issue|problem)s?\.?", re.IGNORECASE)


@dataclass(frozen=True)
class _Study:
    """The work on a change that does not depend on what is typed."""

    drafter: Drafter
    findings: Findings


class Proposer:
    def __init__(self, folder: Path, reviewer: Reviewer, engine: Engine) -> None:
        graph = decoder_graph(folder)
        assert graph.backbone is not None
        self._engine, self._run, self._backbone = engine, engine.load(graph), fetch(graph.backbone)
        self._spelling = Spelling(load_tokenizer(self._backbone))
        self._salience, self._reviewer = Salience.load(folder), reviewer
        # While someone types, each request has the same brief, so its prompt is read only once.
        self._study = lru_cache(maxsize=2)(self._read)

    def propose(self, request: MessageRequest) -> "Proposals":
        return Proposals(request, self._study(request.brief))

    def _read(self, brief: Brief) -> _Study:
        tree = TokenTree(self._engine, self._run, self._backbone)
        verdicts = self._reviewer.verdicts([(excerpt(brief.change, EXCERPT_CHARACTERS), "")])
        drafter = Drafter(brief, self._salience(brief), tree, self._spelling)
        return _Study(drafter, Findings(brief, drafter.salience, verdicts.words[0]))


class Proposals:
    """The candidates for one request."""

    def __init__(self, request: MessageRequest, study: _Study) -> None:
        self.request, self.drafter, self.findings = request, study.drafter, study.findings
        self._claims = study.findings.claims
        self.drawn = self.draw(_DRAWS_AFTER_PREFIX if request.prefix else DRAWS, TEMPERATURE)
        self.signals = Signals(study.findings, request.prefix, self.drawn)

    def usual(self) -> list[Candidate]:
        """The model's drafts, and plainer subjects to fall back on."""
        if self.request.prefix:
            return self.vetted(self.drawn)
        plain = fallback_subjects(self.request.brief.change, self.findings.evidence, self.drawn)
        return self.vetted(self.drawn, self.adopt(plain))

    def vetted(
        self, drafts: Sequence[Candidate], plain: Sequence[Candidate] = ()
    ) -> list[Candidate]:
        """The acceptable ones, with labels that fit the change, less the borrowed and the idle."""
        own = [draft for draft in drafts if not self.signals.is_borrowed(draft.subject)]
        if self.request.prefix:
            return self.acceptable(own)
        own = [replace(draft, subject=self._claims.relabel(draft.subject)) for draft in own]
        change = self.request.brief.change
        return self.acceptable(c for c in [*own, *plain] if not _is_idle(c.subject, change))

    def next_word_share(self, subject: str) -> float:
        """How many of the draws go on from what is typed with the same word as `subject`."""
        typed = len(self.request.prefix)
        word = subject[typed:].split()[:1]
        agreeing = sum(d.draws for d in self.drawn if d.subject[typed:].split()[:1] == word)
        return agreeing / max(sum(draft.draws for draft in self.drawn), 1)

    def draw(self, draws: int, temperature: float) -> list[Candidate]:
        convention, prefix = self.request.convention, self.request.prefix
        types = convention.types if convention.form == "conventional" else ()
        openings = [name + mark for name in types for mark in ":(" if name.startswith(prefix)]
        return self.drafter.draw(prefix, openings, draws, temperature)

    def adopt(self, subjects: Sequence[str]) -> list[Candidate]:
        """Subjects from elsewhere, labelled as the repository does and rated by the model."""
        styled = labelled(subjects, self.drawn, self._claims, self.request)
        return self.drafter.score(styled) if styled else []

    def acceptable(self, candidates: Iterable[Candidate], known: str = "") -> list[Candidate]:
        """Restyled, and without those that invent a name or break the convention.

        `known` is text that is true of the change, though not in it.
        """
        convention, prefix = self.request.convention, self.request.prefix
        grounds = self._claims.grounds.with_text(f"{prefix}\n{known}")
        kept: dict[str, Candidate] = {}
        for candidate in sorted(candidates, key=lambda candidate: -sum(candidate.odds)):
            respelled = grounds.respell(candidate.subject)
            # What was typed stays, in whatever style.
            variants = convention.restyle(respelled), respelled
            subject = next((s for s in variants if s.startswith(prefix)), candidate.subject)
            is_in_style = bool(prefix) or not convention.breaches(subject)
            is_whole = _is_whole(subject, prefix) and subject.startswith(prefix)
            if is_whole and is_in_style and not grounds.unfounded(subject):
                kept.setdefault(subject, replace(candidate, subject=subject))
        return list(kept.values())


def _is_idle(subject: str, change: Change) -> bool:
    """It says nothing, as "Fix bug" does, or speaks of a lock file that only followed along."""
    summary = split_label(subject)[1]
    locks = [file.name for file in change.files if file.role == Role.LOCK]
    is_aside = change.files[0].role.is_readable and summary.rstrip(".").partition(" ")[2] in locks
    return is_aside or bool(_EMPTY.fullmatch(summary))


def _is_whole(subject: str, typed: str) -> bool:
    """It does not break off or stutter. What was typed is not the model's to judge."""
    summary = split_label(subject)[1]
    is_closed = subject.count("`") % 2 == 0 and subject.count("(") <= subject.count(")")
    return is_closed and bool(re.search(r"\w", summary)) and not _BROKEN.search(subject, len(typed))
