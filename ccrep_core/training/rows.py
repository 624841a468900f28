"""Data sets as JSON Lines, plain or compressed."""

import gzip
import io
import lzma
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from ccrep_core.errors import CcrepError
from ccrep_core.text import decode

Row = TypeVar("Row")

_DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".xz": lzma.decompress,
}


def read_rows(path: Path, kind: type[Row]) -> Iterator[Row]:
    try:
        data = _DECOMPRESSORS.get(path.suffix.lower(), bytes)(path.read_bytes())
    except (lzma.LZMAError, gzip.BadGzipFile, EOFError) as error:
        raise CcrepError(f"{path} cannot be decompressed: {error}") from None
    decoder = msgspec.json.Decoder(kind)
    for number, line in enumerate(io.StringIO(decode(data), newline=None), 1):
        if line.strip():
            try:
                yield decoder.decode(line)
            except msgspec.DecodeError as error:
                raise CcrepError(f"line {number} of {path}: {error}") from None


def write_rows(path: Path, rows: Iterable[object]) -> None:
    """The file appears only when it is whole, so its presence marks the work as done."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    unfinished.write_bytes(msgspec.json.Encoder().encode_lines(rows))
    unfinished.replace(path)


def read_mined(folder: Path, task: str, split: str, kind: type[Row]) -> list[Row]:
    files = sorted((folder / task / split).glob("*.jsonl"))
    if rows := [row for path in files for row in read_rows(path, kind)]:
        return rows
    raise CcrepError(
        f"{folder} has no {split} rows for {task}; `ccrep mine` seven or more repositories into it"
    )
