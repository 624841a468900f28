"""Facts about commits, kept by commit id.

A commit never changes, so no rebase, amend or branch switch can make a record stale.
"""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from ccrep_core.change.git import Repository
from ccrep_core.folders import cache_folder
from ccrep_core.hashing import digest

Record = TypeVar("Record")

_NOT_DAMAGE = {
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR),
    *(sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN),
}


def cache_folder_of(repository: Repository) -> Path:
    """Under the git directory, or in the user's cache if the repository is read-only."""
    folder = repository.common_dir / "ccrep"
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
    if folder.is_dir() and not folder.is_symlink() and os.access(folder, os.W_OK):
        return folder
    return cache_folder(f"repository-{digest(bytes(repository.common_dir))}")


class CommitCache(Generic[Record]):
    """Never fails: what cannot be read counts as missing, and what cannot be written is dropped.

    `name` carries a version, so that two installations can share one repository.
    """

    def __init__(self, repository: Repository, name: str, kind: type[Record]) -> None:
        self.path = cache_folder_of(repository) / f"{name}.sqlite"
        self._decoder = msgspec.msgpack.Decoder(kind)

    def get(self, shas: Sequence[str]) -> dict[str, Record]:
        rows = []
        with self._database() as database:
            rows = database.execute(
                "SELECT sha, data, checksum FROM records"
                " WHERE sha IN (SELECT value FROM json_each(?))",
                [msgspec.json.encode(shas).decode()],
            ).fetchall()
        try:
            return {
                sha: self._decoder.decode(data)
                for sha, data, checksum in rows
                if isinstance(data, bytes)
                and zlib.crc32(data, zlib.crc32(sha.encode())) == checksum
            }
        except msgspec.DecodeError:  # Something other than ccrep wrote them.
            return {}

    def put(self, records: Mapping[str, Record]) -> None:
        encoded = ((sha, msgspec.msgpack.encode(record)) for sha, record in records.items())
        rows = [(sha, zlib.crc32(data, zlib.crc32(sha.encode())), data) for sha, data in encoded]
        with self._database() as database, database:
            database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", rows)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            database = self._open(self.path)
        except sqlite3.DatabaseError as error:
            self._discard_if_damaged(error)
            database = self._open(":memory:")
        try:
            with closing(database):
                yield database
        except sqlite3.DatabaseError as error:
            self._discard_if_damaged(error)

    @staticmethod
    def _open(path: Path | str) -> sqlite3.Connection:
        database = sqlite3.connect(path, timeout=10)
        try:
            database.executescript(
                "PRAGMA synchronous = OFF;"  # The checksums catch what a power cut leaves.
                "CREATE TABLE IF NOT EXISTS records (sha TEXT PRIMARY KEY, checksum INT, data BLOB)"
            )
        except sqlite3.DatabaseError:
            database.close()
            raise
        return database

    def _discard_if_damaged(self, error: sqlite3.DatabaseError) -> None:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _NOT_DAMAGE:
            with suppress(OSError):
                self.path.unlink()
