"""ROUGE-L: how far two subjects say the same words in the same order."""

from collections.abc import Sequence

from ccrep_core.change.words import tokens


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
