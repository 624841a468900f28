"""Tells a different reading of a change from a rewording."""

from collections.abc import Iterable

from ccrep_core.change.words import words
from ccrep_core.history.convention import split_label
from ccrep_core.tasks.messages.request import Suggestion

FILLERS = frozenset(
    {"a", "an", "and", "as", "at", "be", "by", "for", "from", "if", "in", "is", "it", "of", "on"}
    | {"or", "that", "the", "to", "when", "with"}
)

_MOST_SHARED = 0.67


def stems(text: str) -> set[str]:
    """Five letters tell most words apart and most of their forms not."""
    return {word.rstrip("s")[:5] for word in words(text) - FILLERS}


def distinct_readings(suggestions: Iterable[Suggestion], prefix: str) -> list[Suggestion]:
    """In order, without any that mostly repeats an earlier one or is mostly contained in it."""
    kept: list[tuple[Suggestion, set[str]]] = []
    for suggestion in suggestions:
        said = stems(split_label(suggestion.subject)[1]) - stems(prefix)
        if all(len(said & other) < _MOST_SHARED * min(len(said), len(other)) for _, other in kept):
            kept.append((suggestion, said))
    return [suggestion for suggestion, _ in kept]
