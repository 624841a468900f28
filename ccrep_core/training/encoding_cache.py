"""Keeps a frozen encoder's output on disk, so that no pass, fold or later run computes it again."""

import shutil
import sqlite3
from collections.abc import Sequence

import numpy as np

from ccrep_core.folders import cache_folder
from ccrep_core.hashing import digest
from ccrep_core.models.engine import Engine, Graph, source_key
from ccrep_core.models.trees import Array
from ccrep_core.tasks.encoding import encoder_on

_MOST_BYTES = 15 << 30  # For all encoders together. Past it, new sequences are not kept.
_LEAST_FREE_BYTES = 2 << 30


class CachedEncoder:
    """An `Encode` whose rows are in half precision."""

    def __init__(self, engine: Engine, graph: Graph) -> None:
        engine.prepare(graph)
        self._encode, self._folder = encoder_on(engine, graph), cache_folder("encodings")
        name = f"{graph.key}-{engine.name}-{source_key('quantize.py')}.sqlite"
        self._database = sqlite3.connect(self._folder / name, timeout=600)
        self._database.executescript(
            "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            " CREATE TABLE IF NOT EXISTS rows (key TEXT PRIMARY KEY, data BLOB)"
        )

    def __call__(self, sequences: Sequence[Array]) -> list[Array]:
        keys = [digest(ids.astype(np.int64).tobytes()) for ids in sequences]
        found = {key: self._stored(key) for key in keys}
        if missing := {k: ids for k, ids in zip(keys, sequences, strict=True) if not found[k]}:
            encoded = (
                rows.astype(np.float16).tobytes() for rows in self._encode([*missing.values()])
            )
            fresh = dict(zip(missing, encoded, strict=True))
            self._store(fresh)
            found |= fresh
        return [
            np.frombuffer(found[key], np.float16).reshape(len(ids), -1)
            for key, ids in zip(keys, sequences, strict=True)
        ]

    def _stored(self, key: str) -> bytes:
        row = self._database.execute("SELECT data FROM rows WHERE key = ?", [key]).fetchone()
        return row[0] if row else b""

    def _store(self, rows: dict[str, bytes]) -> None:
        used = sum(path.stat().st_size for path in self._folder.glob("*.sqlite"))
        if used < _MOST_BYTES and shutil.disk_usage(self._folder).free > _LEAST_FREE_BYTES:
            with self._database:
                self._database.executemany("REPLACE INTO rows VALUES (?, ?)", rows.items())
