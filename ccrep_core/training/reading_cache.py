"""Keeps the frozen encoder's output on disk, so that training passes need not run it again."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file
from tqdm import tqdm

from ccrep_core.change.model import Change
from ccrep_core.hashing import digest
from ccrep_core.models.engine import Engine
from ccrep_core.models.layout import Side
from ccrep_core.models.trees import Array
from ccrep_core.tasks.review.config import ReviewConfig
from ccrep_core.tasks.review.reading import Reader, Reading, encoder_graph

_ROWS_A_FILE = 250


class ReadingCache:
    """A file is named by its inputs, so a stopped run goes on and a changed one starts afresh."""

    def __init__(
        self,
        inputs: Sequence[tuple[Change, str]],
        config: ReviewConfig,
        engine: Engine,
        folder: Path,
    ) -> None:
        engine.prepare(encoder_graph(config))
        reader = Reader(config, engine)
        settings = [encoder_graph(config).key, config.tokens, config.description_tokens]
        folder.mkdir(parents=True, exist_ok=True)
        self._files = []
        for start in tqdm(range(0, len(inputs), _ROWS_A_FILE), "encoding"):
            part = inputs[start : start + _ROWS_A_FILE]
            path = folder / f"{digest(msgspec.json.encode([settings, part]))}.safetensors"
            if not path.exists():
                save_file(_to_arrays(reader.read(part)), path.with_suffix(".part"))
                path.with_suffix(".part").replace(path)
            self._files.append(safe_open(path, "numpy"))

    def __getitem__(self, place: int) -> Reading:
        file, row = self._files[place // _ROWS_A_FILE], place % _ROWS_A_FILE
        before, after = (file.get_tensor(f"{row}.{side}") for side in (0, 1))
        return Reading(
            (Side(before[0], before[1] > 0, before[2]), Side(after[0], after[1] > 0, after[2])),
            file.get_tensor(f"{row}.code"),
            file.get_tensor(f"{row}.description"),
        )


def _to_arrays(readings: Sequence[Reading]) -> dict[str, Array]:
    arrays = {}
    for row, reading in enumerate(readings):
        arrays[f"{row}.code"] = reading.code.astype(np.float16)
        arrays[f"{row}.description"] = reading.description.astype(np.float16)
        for place, side in enumerate(reading.sides):
            arrays[f"{row}.{place}"] = np.stack([side.ids, side.flags, side.pairs])
    return arrays
