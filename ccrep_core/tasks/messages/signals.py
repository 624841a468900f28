"""What speaks for and against each candidate subject, as numbers."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from ccrep_core.change.words import tokens
from ccrep_core.history.convention import TYPES, split_label
from ccrep_core.models.trees import Array
from ccrep_core.tasks.messages.claims import Claims
from ccrep_core.tasks.messages.drafting import Candidate
from ccrep_core.tasks.messages.overlap import sequence_overlap
from ccrep_core.tasks.messages.readings import FILLERS, stems
from ccrep_core.tasks.messages.request import MessageRequest
from ccrep_core.tasks.messages.trivial import trivial_subjects
from ccrep_core.tasks.review.reading import word_slots

_TYPE_STEMS = stems(" ".join(TYPES))
_UNSEEN_ODDS = 0.003
_COPY = 0.7  # The ROUGE-L from which a subject counts as another's copy.


class Signals:
    """Measures candidates against the change, its precedents and all that the model drew."""

    def __init__(
        self,
        request: MessageRequest,
        salience: Mapping[str, float],
        claims: Claims,
        word_odds: Array,
        drawn: Sequence[Candidate],
    ) -> None:
        """`word_odds` are CCRep's, for the words of this change's subject."""
        brief, self._typed = request.brief, request.prefix
        precedent, files = brief.precedent, brief.change.files
        self._salience, self._claims, self._word_odds = salience, claims, word_odds
        self._draws = _shares([(draft.subject, draft.draws) for draft in drawn if draft.draws])
        self._similar = _shares([(subject, score**2) for subject, score in precedent.similar[:8]])
        earlier = [*(s for s, _ in precedent.similar[:4]), *precedent.same_author[:2]]
        earlier += precedent.same_files[:2]
        self._earlier = [tokens(subject) for subject in earlier]
        self._in_history = stems(" ".join(earlier))
        hunks = [hunk for file in files for hunk in file.hunks]
        texts = [*(file.path for file in files), *(hunk.heading + hunk.body for hunk in hunks)]
        self._in_change = stems(" ".join([self._typed, *texts]))
        self._paths = [stems(file.path) for file in files]
        self._edits = [stems(line) for hunk in hunks for line in hunk.lines if line[0] != " "]
        facts = [f"Update {file.name}" for file in files if file.status == "modified"]
        facts += [split_label(subject)[1] for subject in trivial_subjects(brief)]
        self._bare_facts = {fact.lower().rstrip(".") for fact in facts}
        self._verbs: Counter[str] = Counter()
        for draft in drawn:
            self._verbs[_verb(draft.subject)] += draft.draws
        self._usual_length = sum(len(words) * share for words, share in self._draws) or 7
        self._of_change = {
            "files": math.log(brief.files),
            "churn": math.log1p(sum(file.churn for file in files)),
        }

    def __call__(self, candidate: Candidate) -> dict[str, float]:
        said, odds = tokens(candidate.subject), candidate.odds
        label, summary = split_label(candidate.subject)
        area = stems(label) - _TYPE_STEMS
        claimed = stems(summary.partition(" ")[2])  # The verb is seldom in the change.
        unbacked = claimed - self._in_change
        salient = [self._salience.get(word, _UNSEEN_ODDS) for word in dict.fromkeys(said)]
        content = [self._salience.get(w, _UNSEEN_ODDS) for w in said if w not in FILLERS] or [1]
        words = [word for word in tokens(summary) if word not in FILLERS]
        slots = word_slots(candidate.subject, len(self._word_odds))
        return {
            "ccrep": float(self._word_odds[slots].sum()) / max(len(slots), 1),
            "agreement": sum(share * sequence_overlap(said, draw) for draw, share in self._draws),
            "odds": sum(odds),
            "mean_odds": sum(odds) / len(odds),
            "least_odds": min(odds),
            "end_odds": odds[-1],
            "length": math.log1p(len(said)),
            "expected_overlap": 2 * sum(salient) / (len(said) + self._usual_length),
            "mean_salience": sum(math.log(p + 1e-4) for p in content) / len(content),
            "like_similar": sum(share * sequence_overlap(said, s) for s, share in self._similar),
            "copied": max((sequence_overlap(said, s) for s in self._earlier), default=0),
            "unbacked": len(unbacked) / (len(claimed) + 1),
            "borrowed": len(unbacked & self._in_history) / (len(claimed) + 1),
            "apart": self._apart(summary.partition(" ")[2]),
            "foreign_area": bool(area) and not any(area & path for path in self._paths),
            "bare_fact": summary.lower().rstrip(".") in self._bare_facts,
            "in_a_path": max(len(claimed & path) for path in self._paths) / max(len(claimed), 1),
            "in_a_line": max((len(claimed & line) for line in self._edits), default=0)
            / max(len(claimed), 1),
            "verb_agreement": self._verbs[_verb(summary)] / max(self._verbs.total(), 1),
            "ccrep_verb": float(
                self._word_odds[word_slots(_verb(summary), len(self._word_odds))].sum()
            ),
            "repeats": len(words) - len(set(words)),
            **self._claims(self._without_typed_verb(candidate.subject)),
            **self._of_change,
        }

    def is_borrowed(self, subject: str) -> bool:
        """Whether it is an earlier commit's subject, and this change does not bear it out."""
        said = tokens(subject)
        is_copy = any(sequence_overlap(said, earlier) >= _COPY for earlier in self._earlier)
        return is_copy and bool(self._claims(subject)["contradicted"])

    def _without_typed_verb(self, subject: str) -> str:
        """A label and a verb that the user typed are not in doubt."""
        is_typed = " " in split_label(self._typed)[1]
        return f"Update {split_label(subject)[1].partition(' ')[2]}" if is_typed else subject

    def _apart(self, text: str) -> int:
        """How many pairs of neighbouring words stand together nowhere in the change."""
        pairs = (stems(f"{first} {second}") for first, second in pairwise(text.split()))
        places = self._paths + self._edits
        return sum(len(pair) > 1 and not any(pair <= p for p in places) for pair in pairs)


def _verb(subject: str) -> str:
    return split_label(subject)[1].partition(" ")[0].lower()


def _shares(weighted: Sequence[tuple[str, float]]) -> list[tuple[list[str], float]]:
    total = sum(weight for _, weight in weighted) + 1e-9
    return [(tokens(subject), weight / total) for subject, weight in weighted]
