"""Fits one commit's message to another, by what stands in the same place in their diffs."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from ccrep_core.change.spacing import pieces
from ccrep_core.tasks.designs.archive import Lines

_TERM = re.compile(r"v?\d\w*(?: \. \d\w*)*|\S+")  # A version is one term.
_TERMS_COMPARED = 250
_LONGEST_SWAP = 6


def rewritten(message: str, old: Lines, new: Lines) -> str:
    """`Bump to 1.2` for a diff to 1.2 becomes `Bump to 1.3` for one to 1.3, still in pieces."""
    said, swaps = _terms(pieces(message)), dict(reversed([*_swaps(old, new)]))
    result, at = [], 0
    while at < len(said):
        phrases = (_key(said[at : at + length]) for length in range(_LONGEST_SWAP, 0, -1))
        phrase = next((phrase for phrase in phrases if phrase in swaps), ())
        first, *rest = swaps.get(phrase, [said[at]])
        result += ["v" + _bare(first) if said[at] != _bare(said[at]) else _bare(first), *rest]
        at += len(phrase) or 1
    return " ".join(result)


def _swaps(old: Lines, new: Lines) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    """The surest first: those of added lines, then of removed ones, then of path and context."""
    for sign in "+- ":
        before, after = (
            [term for own, words in lines if own == sign for term in [*_terms(words), "\n"]]
            for lines in (old, new)
        )
        matcher = SequenceMatcher(None, before[:_TERMS_COMPARED], after[:_TERMS_COMPARED], False)
        for tag, a, b, c, d in matcher.get_opcodes():
            was, now = before[a:b], after[c:d]
            if tag == "equal":
                yield from ((_key([term]), [term]) for term in was if _is_number(term))
            elif tag == "replace":
                if "\n" not in now and len(now) <= _LONGEST_SWAP and any(map(str.isalnum, was)):
                    yield _key(was), now
                # Where more differs, the numbers still correspond.
                numbers = ([term for term in side if _is_number(term)] for side in (was, now))
                yield from ((_key([x]), [y]) for x, y in zip(*numbers, strict=False))


def _terms(words: list[str]) -> list[str]:
    return _TERM.findall(" ".join(words))


def _key(terms: list[str]) -> tuple[str, ...]:
    return tuple(_bare(term).lower() for term in terms)


def _bare(term: str) -> str:
    """Without the `v` of a version."""
    return term[1:] if term[0] == "v" and term[1:2].isdigit() else term


def _is_number(term: str) -> bool:
    return _bare(term)[0].isdigit()
