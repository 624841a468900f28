"""Saved files to text, and users' text made safe to show."""

import io
import re
from pathlib import Path

from ccrep_core.errors import CcrepError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "utf_16_le", "cp1252", "latin_1"]


def read_text(path: Path) -> str:
    return decode(path.read_bytes())


def decode_lines(data: bytes) -> io.StringIO:
    """As an open text file, in which every kind of line end is a newline."""
    return io.StringIO(decode(data), newline=None)


def decode(data: bytes) -> str:
    import charset_normalizer  # Slow to import, and most commands read no file.

    # Code looks like noise to the detector, so no amount of noise is a reason to refuse.
    readings = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
    )
    if not readings:
        raise CcrepError("that file is not text; save it as UTF-8")
    # They come best first, but among that noise it may rank a code page above valid UTF-8.
    return str(min(readings, key=lambda one: one.encoding != "utf_8" or not one.multi_byte_usage))


def printable(text: str) -> str:
    """A path or a revision can hold anything, such as a terminal's escape codes."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def code_span(text: str) -> str:
    """Markdown that shows any text as it is: it cannot ping, link or open a tag."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    margin = " " * (len(fence) > 1 or not text)
    return f"{fence}{margin}{printable(text)}{margin}{fence}"
