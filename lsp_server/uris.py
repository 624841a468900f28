"""Which documents hold a commit message, and where their repository is."""

from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit

from pygls.uris import to_fs_path

_MESSAGE_FILES = ("COMMIT_EDITMSG", "MERGE_MSG", "SQUASH_MSG")


def folder_of(uri: str) -> Path | None:
    """A remote window's URIs have their own scheme and host, but the server is on that host."""
    parts = _split(uri)
    path = to_fs_path(uri if parts.scheme == "file" else f"file://{parts.path}")
    return Path(path) if path else None


def source_control_root(uri: str) -> Path | None:
    """VS Code's Source Control box names its repository in the query, encoded twice."""
    name, _, root = unquote(_split(uri).query).partition("=")
    return folder_of(unquote(root)) if name == "rootUri" else None


def message_file(uri: str) -> Path | None:
    path = folder_of(uri) if _split(uri).scheme == "file" else None
    return path if path and path.name in _MESSAGE_FILES else None


def _split(uri: str) -> SplitResult:
    try:
        return urlsplit(uri)
    except ValueError:  # A malformed one names nothing.
        return urlsplit("")
