"""All that the message model is told about one change."""

from msgspec import Struct

from ccrep_core.change.excerpt import excerpt
from ccrep_core.change.model import Change
from ccrep_core.history.past import Past
from ccrep_core.history.precedent import Precedent, find_precedent

_CHARACTERS = 12_000


class Brief(Struct, frozen=True):
    """`change` is an excerpt; `files` counts the whole change's."""

    change: Change
    files: int
    precedent: Precedent


def brief_of(change: Change, author: str, past: Past) -> Brief:
    part = excerpt(change, _CHARACTERS, context=1)
    return Brief(part, len(change.files), find_precedent(part, author, past))
