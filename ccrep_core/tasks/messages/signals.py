"""What speaks for and against each candidate subject, as numbers."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from ccrep_core.change.words import tokens
from ccrep_core.history.convention import TYPES, split_label
from ccrep_core.models.trees import Array
from ccrep_core.tasks.messages.brief import Brief
from ccrep_core.tasks.messages.claims import Claims, type_of
from ccrep_core.tasks.messages.drafting import Candidate
from ccrep_core.tasks.messages.evidence import Evidence
from ccrep_core.tasks.messages.overlap import sequence_overlap
from ccrep_core.tasks.messages.readings import FILLERS, stems
from ccrep_core.tasks.messages.trivial import trivial_subjects
from ccrep_core.tasks.review.reading import word_slots

_TYPE_STEMS = stems(" ".join(TYPES))
_UNSEEN_ODDS = 0.003
_COPY = 0.7  # The ROUGE-L from which a subject counts as another's copy.
_INTENTS = {"fix": re.compile(r"\bfix", re.I), "add": re.compile(r"\b(add|feat)", re.I)}
# The ranker is linear, but what bears a subject out depends on what it claims.
_PRODUCTS = [
    *(("adds", other) for other in ("object_new", "object_defined", "growth", "drawn_add")),
    *(("fixes", other) for other in ("drawn_fix", "only_prose", "has_tests")),
    *(("removes", other) for other in ("object_gone", "growth")),
    *(("updates", other) for other in ("object_new", "object_paths")),
    *(("typed_fix", "drawn_fix"), ("typed_feature", "growth"), ("typed_feature", "drawn_add")),
]


class Findings:
    """What is known of a change before anything is drawn or typed."""

    def __init__(self, brief: Brief, salience: Mapping[str, float], word_odds: Array) -> None:
        """`word_odds` are CCRep's, for the words of this change's subject."""
        precedent, files = brief.precedent, brief.change.files
        self.salience, self.word_odds = salience, word_odds
        self.claims, self.evidence = Claims(brief.change), Evidence(brief.change)
        self.trivial = trivial_subjects(brief)
        self.similar = _shares([(subject, score**2) for subject, score in precedent.similar[:8]])
        earlier = [*(s for s, _ in precedent.similar[:4]), *precedent.same_author[:2]]
        earlier += precedent.same_files[:2]
        self.earlier, self.in_history = [*map(tokens, earlier)], stems(" ".join(earlier))
        facts = [f"Update {file.name}" for file in files if file.status == "modified"]
        facts += [split_label(subject)[1] for subject in self.trivial]
        self.bare_facts = {fact.lower().rstrip(".") for fact in facts}
        self.of_change = {
            "files": math.log(brief.files),
            "churn": math.log1p(sum(file.churn for file in files)),
            "nearest": precedent.similar[0][1] if precedent.similar else 0,
        }


class Signals:
    """Measures candidates against the change, its precedents and all that the model drew."""

    def __init__(self, findings: Findings, typed: str, drawn: Sequence[Candidate]) -> None:
        self._findings, self._typed = findings, typed
        self._in_change = findings.evidence.everything | stems(typed)
        self._draws = _shares([(draft.subject, draft.draws) for draft in drawn if draft.draws])
        self._usual_length = sum(len(words) * share for words, share in self._draws) or 7
        subjects = [draft.subject for draft in drawn for _ in range(draft.draws)] or [""]
        self._verbs, self._types = Counter(map(_verb, subjects)), Counter(map(type_of, subjects))
        self._of_draws = {
            f"drawn_{name}": sum(bool(pattern.search(s)) for s in subjects) / len(subjects)
            for name, pattern in _INTENTS.items()
        }

    def __call__(self, candidate: Candidate) -> dict[str, float]:
        findings, subject, odds = self._findings, candidate.subject, candidate.odds
        said, (label, summary) = tokens(subject), split_label(subject)
        area, after_verb = stems(label) - _TYPE_STEMS, summary.partition(" ")[2]
        claimed = stems(after_verb)  # The verb is seldom in the change.
        unbacked = claimed - self._in_change
        salient = {word: findings.salience.get(word, _UNSEEN_ODDS) for word in said}
        content = [salient[word] for word in said if word not in FILLERS] or [1]
        words = [word for word in tokens(summary) if word not in FILLERS]
        slots, verb_slots = (
            word_slots(s, len(findings.word_odds)) for s in (subject, _verb(subject))
        )
        signals = {
            "ccrep": float(findings.word_odds[slots].sum()) / max(len(slots), 1),
            "ccrep_verb": float(findings.word_odds[verb_slots].sum()),
            "agreement": sum(share * sequence_overlap(said, draw) for draw, share in self._draws),
            "verb_agreement": self._verbs[_verb(subject)] / self._verbs.total(),
            "type_agreement": self._types[type_of(subject)] / self._types.total(),
            "odds": sum(odds),
            "mean_odds": sum(odds) / len(odds),
            "least_odds": min(odds),
            "end_odds": odds[-1],
            "length": math.log1p(len(said)),
            "expected_overlap": 2 * sum(salient.values()) / (len(said) + self._usual_length),
            "mean_salience": sum(math.log(p + 1e-4) for p in content) / len(content),
            "like_similar": sum(share * sequence_overlap(said, s) for s, share in findings.similar),
            "copied": self._copied(said),
            "unbacked": len(unbacked) / (len(claimed) + 1),
            "borrowed": len(unbacked & findings.in_history) / (len(claimed) + 1),
            "has_label": bool(label),
            "foreign_area": bool(area) and not any(area & p for p in findings.evidence.paths),
            "bare_fact": summary.lower().rstrip(".") in findings.bare_facts,
            "repeats": len(words) - len(set(words)),
            **findings.evidence(after_verb),
            **findings.claims(self._without_typed_verb(subject)),
            **findings.of_change,
            **self._of_draws,
        }
        return signals | {f"{a}*{b}": signals[a] * signals[b] for a, b in _PRODUCTS}

    def is_borrowed(self, subject: str) -> bool:
        """Whether it is an earlier commit's subject, and this change does not bear it out."""
        is_copy = self._copied(tokens(subject)) >= _COPY
        return is_copy and bool(self._findings.claims(subject)["contradicted"])

    def _copied(self, said: Sequence[str]) -> float:
        return max((sequence_overlap(said, s) for s in self._findings.earlier), default=0)

    def _without_typed_verb(self, subject: str) -> str:
        """A label and a verb that the user typed are not in doubt."""
        is_typed = " " in split_label(self._typed)[1]
        return f"Update {split_label(subject)[1].partition(' ')[2]}" if is_typed else subject


def _verb(subject: str) -> str:
    return split_label(subject)[1].partition(" ")[0].lower()


def _shares(weighted: Sequence[tuple[str, float]]) -> list[tuple[list[str], float]]:
    total = sum(weight for _, weight in weighted) + 1e-9
    return [(tokens(subject), weight / total) for subject, weight in weighted]
