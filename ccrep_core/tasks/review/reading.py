"""Runs the frozen encoder over changes and their descriptions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from ccrep_core.change.model import Change
from ccrep_core.change.words import words
from ccrep_core.hashing import digest
from ccrep_core.history.entry import key
from ccrep_core.history.subjects import plain_subject
from ccrep_core.models.backbones import fetch, fetch_verified, load_tokenizer
from ccrep_core.models.engine import Engine, Graph, source_key
from ccrep_core.models.layout import Side, lay_out
from ccrep_core.models.trees import Array
from ccrep_core.tasks.review.config import ReviewConfig
from ccrep_core.tasks.sides import SideMaker

if TYPE_CHECKING:
    from torch import nn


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


def encoder_graph(config: ReviewConfig) -> Graph:
    def build() -> "nn.Module":
        from ccrep_core.models.encoder import Encoder

        return Encoder(fetch_verified(config.backbone), config.layers)

    identity = digest(msgspec.json.encode([config.backbone, config.layers]))
    return Graph("encoder", f"{identity}-{source_key('encoder.py')}", build, config.backbone, True)


class Reader:
    def __init__(self, config: ReviewConfig, engine: Engine) -> None:
        self._config, self._engine = config, engine
        self._encode = engine.load(encoder_graph(config))
        self.maker = SideMaker(load_tokenizer(fetch(config.backbone)), config.tokens)

    def read(self, changes: Sequence[tuple[Change, str]]) -> list[Reading]:
        sides = [self.maker.sides(change) for change, _ in changes]
        texts = [self.maker.text(text, self._config.description_tokens) for _, text in changes]
        encoded = self._encode_all([side.ids for pair in sides for side in pair] + texts)
        return [
            Reading(
                sides[place],
                np.concatenate(encoded[2 * place : 2 * place + 2]),
                encoded[2 * len(changes) + place].mean(axis=0) * bool(description),
            )
            for place, (_, description) in enumerate(changes)
        ]

    def _encode_all(self, sequences: Sequence[Array | list[int]]) -> list[Array]:
        """Longest first, in batches as large as the engine likes, so that padding is least."""
        waiting = sorted(range(len(sequences)), key=lambda place: -len(sequences[place]))
        encoded: dict[int, Array] = {}
        while waiting:
            size = max(1, self._engine.padded_tokens // len(sequences[waiting[0]]))
            batch, waiting = waiting[:size], waiting[size:]
            lengths = np.array([len(sequences[place]) for place in batch])
            real = np.arange(lengths[0]) < lengths[:, None]
            ids = np.zeros(real.shape, np.int64)
            ids[real] = np.concatenate([sequences[place] for place in batch])
            hidden = self._engine.to_numpy(self._encode(ids, real.astype(np.int64))[0])
            encoded |= {place: hidden[row, : lengths[row]] for row, place in enumerate(batch)}
        return [encoded[place] for place in range(len(sequences))]
