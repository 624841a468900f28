"""The language model at work on one change: it reads the prompt once, then writes and scores."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ccrep_core.tasks.messages.brief import Brief
from ccrep_core.tasks.messages.prompt import prompt_parts
from ccrep_core.tasks.messages.sampling import draw
from ccrep_core.tasks.messages.spelling import Spelling
from ccrep_core.tasks.messages.tree import Node, TokenTree

_PREFIX_READ = 200


@dataclass(frozen=True)
class Candidate:
    """`odds` has the log-probability of each token that the model wrote, the end included."""

    subject: str
    odds: tuple[float, ...]
    draws: int = 0


class Drafter:
    def __init__(
        self, brief: Brief, salience: Mapping[str, float], tree: TokenTree, spelling: Spelling
    ) -> None:
        self.brief, self.salience, self._spelling, self._tree = brief, salience, spelling, tree
        parts = prompt_parts(brief, salience)
        self.seed = zlib.crc32("".join(parts).encode())
        history, change, self._cue = map(spelling.encode, parts)
        (self._root,) = tree.extend([(Node(), [tree.start_token, *history, *change, *self._cue])])

    def draw(
        self, prefix: str, openings: Sequence[str], draws: int, temperature: float
    ) -> list[Candidate]:
        """Subjects that start with `prefix`, and with one of `openings` if there are any."""
        tree, root = self._tree.fork(), self._root
        seen = " " + "".join(c if c.isprintable() else " " for c in prefix[-_PREFIX_READ:])
        # The last word may be unfinished, so the model spells it again in its own tokens.
        settled, _, last_word = seen.rpartition(" ")
        if settled:
            (root,) = tree.extend([(root, self._spelling.encode(settled))])
        starts = [f" {start}" for start in openings or [last_word] * bool(prefix)]
        drafts = draw(
            tree, root, self._spelling, starts, draws=draws, temperature=temperature, seed=self.seed
        )
        texts = (settled + self._spelling.decode(draft.tokens) for draft in drafts)
        return [
            Candidate(prefix + text[len(seen) :].rstrip(), draft.odds, draft.draws)
            for text, draft in zip(texts, drafts, strict=True)
            if text.startswith(seen) and "\ufffd" not in text[len(seen) :]
        ]

    def score(self, subjects: Sequence[str]) -> list[Candidate]:
        """How the model rates subjects from elsewhere."""
        parent = Node(self._root.slots[:-1])
        runs = [
            [self._cue[-1], *self._spelling.encode(f" {text[-_PREFIX_READ:]}\n")]
            for text in subjects
        ]
        scores = self._tree.fork().score([(parent, run) for run in runs])
        return [
            Candidate(subject, tuple(odds.tolist()))
            for subject, odds in zip(subjects, scores, strict=True)
        ]
