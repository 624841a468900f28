"""CCRep's vector of a change, for other tasks such as search or clustering."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from ccrep_core.change.excerpt import excerpt
from ccrep_core.change.sources import Source, patch
from ccrep_core.inference.client import InferenceClient
from ccrep_core.models.trees import Array
from ccrep_core.settings import Settings, load_settings

_CHARACTERS = 6000
_BATCH = 32


def embed(changes: Iterable[Source | str | bytes], *, settings: Settings | None = None) -> Array:
    """A row for each change, which may be given as the text of a diff."""
    if isinstance(changes, str | bytes):
        raise TypeError("embed() takes a list of changes; put the diff in one")
    client = InferenceClient(settings or load_settings(), interactive=False)
    excerpts = (excerpt(_source(change).change, _CHARACTERS) for change in changes)
    vectors = []
    while batch := list(islice(excerpts, _BATCH)):
        vectors += client.vectors(batch)
    return np.array(vectors, np.float32)


def _source(change: Source | str | bytes) -> Source:
    if isinstance(change, Source):
        return change
    return patch(change.encode(errors="replace") if isinstance(change, str) else change)
