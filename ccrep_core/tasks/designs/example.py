"""One change as the designs take it, and the words that they read of it."""

import zlib
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np
from msgspec import Struct

from ccrep_core.change.model import Change
from ccrep_core.change.spacing import pieces
from ccrep_core.models.trees import Array


class Example(Struct, frozen=True):
    """`added` counts the whole change's lines. `label` is True if defective, or if correct."""

    change: Change
    added: int
    message: str = ""
    label: bool = False


def signed_lines(change: Change, *, paths: bool = True) -> Iterator[tuple[str, list[str]]]:
    """Each file's path and then its lines, in pieces. The sign is `+`, `-` or a space."""
    for file in change.files:
        if paths:
            yield from ((" ", pieces(path)) for path in (file.old_path, file.path) if path)
        yield from ((line[0], pieces(line[1:])) for hunk in file.hunks for line in hunk.lines)


def checksums(examples: Sequence[Example]) -> Array:
    """By which a model knows its own training rows again."""
    return np.array([zlib.crc32(msgspec.json.encode(one)) for one in examples], np.int64)


def diff_words(change: Change, *, paths: bool = True) -> list[str]:
    lines = signed_lines(change, paths=paths)
    return [word for sign, words in lines for word in [*sign.strip(), *words]]
