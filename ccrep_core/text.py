"""Saved files to text."""

from pathlib import Path

from ccrep_core.errors import CcrepError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "utf_16_le", "cp1252", "latin_1"]


def read_text(path: Path) -> str:
    return decode(path.read_bytes())


def decode(data: bytes) -> str:
    import charset_normalizer  # Slow to import, and most commands read no file.

    # Code looks like noise to the detector, so no amount of noise is a reason to refuse.
    found = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
    ).best()
    if found is None:
        raise CcrepError("that file is not text; save it as UTF-8")
    return str(found)
