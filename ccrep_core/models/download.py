"""Downloads a backbone into the Hugging Face cache."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from filelock import FileLock
from huggingface_hub.errors import RemoteEntryNotFoundError
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers
from tqdm import tqdm

from ccrep_core.errors import CcrepError
from ccrep_core.hashing import file_sha256

WEIGHTS_FILE = "model.safetensors"

_CONVERTER = "SFconvertbot"  # The hub's own account, which adds safetensors in pull requests.
_BAR: Any = tqdm  # The hub's own is silent unless it is on a terminal.


def download(name: str, revision: str | None, tokenizers: Sequence[Sequence[str]]) -> Path:
    """With the first of the `tokenizers`, each a set of files, that the model has."""
    try:
        found_in, weights = _find_weights(name, revision)
        # Asked for by its branch, the config leaves a note of that commit for offline use.
        folder = _small_file(name, "config.json", found_in).parent
        _tokenizer(name, folder.name, tokenizers)
        _large_file(hub.hf_hub_url(name, WEIGHTS_FILE, revision=folder.name), weights, folder)
    except CcrepError:
        raise
    except Exception as error:  # The hub's client raises the errors of several HTTP libraries.
        if isinstance(error, OSError) and error.filename:  # The disk's fault, not the network's.
            raise
        raise CcrepError(
            f"cannot download {name} ({type(error).__name__}); connect to huggingface.co"
            " once, or set CCREP_MODELS_DIR to a folder that holds it"
        ) from error
    return folder


def _find_weights(name: str, revision: str | None) -> tuple[str | None, hub.HfFileMetadata]:
    for candidate in _revisions(name, revision):
        with suppress(RemoteEntryNotFoundError):
            url = hub.hf_hub_url(name, WEIGHTS_FILE, revision=candidate)
            return candidate, hub.get_hf_file_metadata(url)
    raise CcrepError(f"{name} has no {WEIGHTS_FILE}; choose a model that has one")


def _revisions(name: str, revision: str | None) -> Iterator[str | None]:
    """Where its safetensors may be. An older model's main branch has only a pickle."""
    yield revision
    if revision is None:
        offers = hub.get_repo_discussions(name, author=_CONVERTER, discussion_type="pull_request")
        yield from (offer.git_reference for offer in offers)


def _tokenizer(name: str, revision: str, choices: Sequence[Sequence[str]]) -> list[Path]:
    for files in choices:
        with suppress(RemoteEntryNotFoundError):
            return [_small_file(name, file, revision) for file in files]
    raise CcrepError(f"{name} has no {choices[0][0]}; choose a model that has one")


def _small_file(name: str, file: str, revision: str | None) -> Path:
    return Path(hub.hf_hub_download(name, file, revision=revision, tqdm_class=_BAR))


def _large_file(url: str, expected: hub.HfFileMetadata, folder: Path) -> None:
    """Not `hf_hub_download`, which starts from nothing in each new process."""
    path = folder / WEIGHTS_FILE
    part = path.with_suffix(".part")
    with FileLock(path.with_suffix(".lock")):
        if path.is_file():
            return
        with part.open("ab") as file:
            if file.tell() < (expected.size or 0):
                http_get(
                    url,
                    file,
                    resume_size=file.tell(),
                    headers=build_hf_headers(),
                    expected_size=expected.size,
                    displayed_filename=WEIGHTS_FILE,
                    tqdm_class=_BAR,
                )
        is_hashed = len(expected.etag or "") == 64  # A large file's tag is its SHA-256.
        if is_hashed and file_sha256(part) != expected.etag:
            part.unlink()
            raise CcrepError(f"{url} was damaged on its way here; run this again")
        part.replace(path)
