"""Runs an encoder over token sequences of any lengths."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from ccrep_core.hashing import digest, fingerprint
from ccrep_core.models.backbones import Backbone, fetch_verified
from ccrep_core.models.engine import Engine, Graph, Native, source_key
from ccrep_core.models.saved import read_arrays
from ccrep_core.models.trees import Array

if TYPE_CHECKING:
    from torch import nn

Encode = Callable[[Sequence[Array]], list[Native]]  # From ids `[T]` to rows `[T, D]`, for each.


def encoder_graph(backbone: Backbone, layers: int, tuned: Path | None = None) -> Graph:
    """`tuned` is the folder of a model whose training changed the encoder."""

    def build() -> "nn.Module":
        from ccrep_core.models.adapter import load_trained
        from ccrep_core.models.encoder import Encoder

        encoder = Encoder(fetch_verified(backbone), layers)
        if tuned:
            load_trained(encoder, read_arrays(tuned, "encoder"))
        return encoder

    changes = [fingerprint(tuned / "encoder.safetensors")] if tuned else []
    identity = digest(msgspec.json.encode([backbone, layers, *changes]))
    return Graph("encoder", f"{identity}-{source_key('encoder.py')}", build, backbone, True)


def encoder_on(engine: Engine, graph: Graph) -> Encode:
    run = engine.load(graph)
    return lambda sequences: encode_by_length(
        lambda ids, real: engine.to_numpy(run(ids, real)[0]), sequences, engine.padded_tokens
    )


def encode_by_length(
    run: Callable[[Array, Array], Native], sequences: Sequence[Array], padded_tokens: int
) -> list[Native]:
    """Longest first, in batches of about `padded_tokens`, so that padding is least."""
    waiting = sorted(range(len(sequences)), key=lambda place: -len(sequences[place]))
    encoded: dict[int, Native] = {}
    while waiting:
        size = max(1, padded_tokens // len(sequences[waiting[0]]))
        batch, waiting = waiting[:size], waiting[size:]
        lengths = np.array([len(sequences[place]) for place in batch])
        real = np.arange(lengths[0]) < lengths[:, None]
        ids = np.zeros(real.shape, np.int64)
        ids[real] = np.concatenate([sequences[place] for place in batch])
        hidden = run(ids, real.astype(np.int64))
        encoded |= {place: hidden[row, : lengths[row]] for row, place in enumerate(batch)}
    return [encoded[place] for place in range(len(sequences))]
