"""ROUGE-L and BLEU: how far two texts say the same words in the same order."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from ccrep_core.change.words import tokens

Grams = list[Counter[tuple[str, ...]]]  # The counts of runs of one to four words.


def rouge_l(first: str, second: str) -> float:
    return sequence_overlap(tokens(first), tokens(second))


def sequence_overlap(first: Sequence[str], second: Sequence[str]) -> float:
    """F1 of the longest common subsequence, found a row at a time in the bits of an integer."""
    places: dict[str, int] = {}
    for place, word in enumerate(first):
        places[word] = places.get(word, 0) | 1 << place
    full = row = (1 << len(first)) - 1
    for word in second:
        matches = row & places.get(word, 0)
        row = ((row + matches) | (row - matches)) & full
    return 2 * (len(first) - row.bit_count()) / max(len(first) + len(second), 1)


def b_norm(written: str, reference: str) -> float:
    """The message papers' sentence BLEU: lower-cased, with punctuation split off."""
    return bleu(*(grams_of(b_norm_words(text)) for text in (written, reference)))


def b_norm_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+|\S", text.lower())


def grams_of(words: Sequence[str]) -> Grams:
    return [Counter(zip(*(words[i:] for i in range(n)), strict=False)) for n in range(1, 5)]


def bleu(written: Grams, reference: Grams) -> float:
    """BLEU-4 with one added to the counts of longer runs, and to both lengths."""
    precisions = (
        (sum(min(ours[g], theirs[g]) for g in ours.keys() & theirs.keys()) + (n > 0))
        / max(ours.total() + (n > 0), 1)
        for n, (ours, theirs) in enumerate(zip(written, reference, strict=True))
    )
    brevity = min(0, 1 - (reference[0].total() + 1) / (written[0].total() + 1))
    return math.prod(precisions) ** 0.25 * math.exp(brevity)
