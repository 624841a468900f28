"""Short names for contents, to key caches by."""

import hashlib
from pathlib import Path


def fingerprint(*files: Path) -> str:
    return digest(b"".join(path.read_bytes() for path in files))


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
