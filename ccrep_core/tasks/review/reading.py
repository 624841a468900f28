"""Runs the frozen encoder over changes and their descriptions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ccrep_core.change.model import Change
from ccrep_core.change.words import words
from ccrep_core.history.entry import key
from ccrep_core.history.subjects import plain_subject
from ccrep_core.models.backbones import fetch, load_tokenizer
from ccrep_core.models.layout import Side, lay_out
from ccrep_core.models.trees import Array
from ccrep_core.tasks.encoding import Encode
from ccrep_core.tasks.review.config import ReviewConfig
from ccrep_core.tasks.sides import SideMaker


class Tokenized(NamedTuple):
    sides: tuple[Side, Side]
    description: Array
    is_described: bool


@dataclass(frozen=True)
class Reading:
    sides: tuple[Side, Side]
    code: Array  # [N, D]: the before side's tokens, then the after side's
    description: Array  # [D]: the mean of its tokens; zero where there is none


def reader_inputs(readings: Sequence[Reading]) -> list[Array]:
    """A batch, as `ChangeReader` takes it."""
    return [
        np.concatenate([reading.code for reading in readings]),
        np.stack([reading.description for reading in readings]),
        *lay_out([reading.sides for reading in readings]),
    ]


def word_slots(subject: str, slots: int) -> list[int]:
    """Where a subject's words are in `ChangeReader`'s output."""
    return sorted({key(word) % slots for word in words(plain_subject(subject))})


class Reader:
    def __init__(self, config: ReviewConfig, encode: Encode) -> None:
        self._config, self._encode = config, encode
        self._maker = SideMaker(load_tokenizer(fetch(config.backbone)), config.tokens)

    def tokenize(self, change: Change, description: str) -> Tokenized:
        ids = self._maker.text(description, self._config.description_tokens)
        return Tokenized(self._maker.sides(change), ids, bool(description))

    def read(self, changes: Sequence[Tokenized]) -> list[Reading]:
        sides = [side.ids for change in changes for side in change.sides]
        encoded = self._encode(sides + [change.description for change in changes])
        return [
            Reading(
                change.sides,
                np.concatenate(encoded[2 * place : 2 * place + 2]),
                encoded[len(sides) + place].mean(axis=0) * change.is_described,
            )
            for place, change in enumerate(changes)
        ]
