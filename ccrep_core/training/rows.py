"""Data sets as JSON Lines or CSV, plain or compressed."""

import csv
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ccrep_core.errors import CcrepError, without_json_path
from ccrep_core.limits import MAX_DIFF_BYTES
from ccrep_core.text import decode_lines

Row = TypeVar("Row")
Fields = dict[str, Any]

_DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".xz": lzma.decompress,
}


def read_rows(path: Path, kind: type[Row]) -> Iterator[Row]:
    for line, fields in numbered_fields(path):
        with at_line(line, path):
            row = msgspec.convert(fields, kind, strict=False)
        yield row


def numbered_fields(path: Path) -> Iterator[tuple[int, Fields]]:
    """Each row with the number of its line. Names are in lower case; an empty cell is no field."""
    try:
        data = _DECOMPRESSORS.get(path.suffix.lower(), bytes)(path.read_bytes())
    except (lzma.LZMAError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise CcrepError(f"{path} cannot be decompressed: {error}") from None
    text = decode_lines(data)
    is_table = ".csv" in map(str.lower, path.suffixes[-2:])
    for line, fields in (_table_rows if is_table else _json_rows)(text, path):
        yield line, {name.strip().lower(): value for name, value in fields.items()}


@contextmanager
def at_line(line: int, path: Path) -> Iterator[None]:
    try:
        yield
    except (msgspec.DecodeError, RecursionError, CcrepError) as error:
        raise CcrepError(f"line {line} of {path}: {without_json_path(error)}") from None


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


def _json_rows(text: io.StringIO, path: Path) -> Iterator[tuple[int, Fields]]:
    for number, line in enumerate(text, 1):
        if line.strip():
            with at_line(number, path):
                fields = msgspec.json.decode(line, type=Fields)
            yield number, fields


def _table_rows(text: io.StringIO, path: Path) -> Iterator[tuple[int, Fields]]:
    csv.field_size_limit(MAX_DIFF_BYTES)
    separator = max(",;\t", key=next(filter(str.strip, text), "").count)
    text.seek(0)
    # Strict, or a quote left open would swallow the later rows.
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, cells) for cells in reader if "".join(cells).strip()]
    except csv.Error as error:
        raise CcrepError(f"line {reader.line_num} of {path}: {error}; check its quotes") from None
    header = rows[0][1] if rows else []
    for line, cells in rows[1:]:
        if len(header) < 2 or len(cells) != len(header):
            raise CcrepError(
                f"line {line} of {path}: its cells do not match the header;"
                " put the header first, and commas between cells"
            )
        yield line, {k: v for k, v in zip(header, cells, strict=True) if v.strip()}
