"""Pretrained models: finding them, downloading them once, and checking their identity."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from tokenizers import Tokenizer

from ccrep_core.errors import CcrepError

_FILES = ("config.json", "model.safetensors")
_TOKENIZERS = (("tokenizer.json",), ("vocab.json", "merges.txt"))  # CodeBERT has the second kind.
_CONVERTER = "SFconvertbot"  # The hub's own account, which adds safetensors in pull requests.


class Backbone(Struct, frozen=True):
    """`name` is a hub id or a folder. Trained weights record all three and refuse any other."""

    name: str
    revision: str | None = None
    sha256: str | None = None


def find_local(backbone: Backbone) -> Path | None:
    """The backbone's folder if it is on this machine. Never touches the network."""
    # An absolute name only: a folder in the current repository must not stand in for a hub id.
    if Path(backbone.name).is_absolute():
        return Path(backbone.name)
    if shelf := os.environ.get("CCREP_MODELS_DIR"):
        return Path(shelf) / backbone.name
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(backbone.name, _FILES[0], revision=backbone.revision)
    return Path(found).parent if isinstance(found, str) and not _lacks(Path(found).parent) else None


def fetch(backbone: Backbone) -> Path:
    """The backbone's folder, after a download with a progress bar if it needs one."""
    folder = find_local(backbone) or _download(backbone)
    if missing := _lacks(folder):
        raise CcrepError(f"{folder} lacks {missing}; copy it from the model {backbone.name}")
    return folder


def fetch_verified(backbone: Backbone) -> Path:
    folder = fetch(backbone)
    if backbone.sha256 not in (None, _digest(folder)):
        raise CcrepError(
            f"{folder} is not the {backbone.name} that these weights were trained on;"
            " delete it to download it again"
        )
    return folder


def pin(name: str) -> Backbone:
    """The backbone as it is now, for new weights to record."""
    if Path(name).is_dir():
        name = str(Path(name).resolve())
    folder = fetch(Backbone(name))
    revision = folder.name if folder.parent.name == "snapshots" else None
    return Backbone(name, revision, _digest(folder))


def load_tokenizer(folder: Path) -> Tokenizer:
    if (folder / "tokenizer.json").is_file():
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    else:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False).backend_tokenizer
    tokenizer.encode_special_tokens = True  # `[SEP]` or `<|im_end|>` in code is only text.
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def _lacks(folder: Path) -> str | None:
    """The first file that the folder still needs."""
    whole = (names for names in _TOKENIZERS if all((folder / n).is_file() for n in names))
    needed = (*_FILES, *next(whole, _TOKENIZERS[0]))
    return next((name for name in needed if not (folder / name).is_file()), None)


def _download(backbone: Backbone) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError
    from tqdm import tqdm  # The hub's own bar is silent unless it is on a terminal.

    def first_found(choices: Iterable[tuple[Sequence[str], str | None]]) -> Path:
        for names, revision in choices:
            with suppress(RemoteEntryNotFoundError):
                for name in names:
                    path = hf_hub_download(backbone.name, name, revision=revision, tqdm_class=tqdm)
                return Path(path).parent
        raise CcrepError(f"{backbone.name} has no {names[-1]}; choose a model that has one")

    try:
        folder = first_found((_FILES, revision) for revision in _revisions(backbone))
        return first_found((names, folder.name) for names in _TOKENIZERS)
    except CcrepError:
        raise
    except Exception as error:  # The hub's client raises the errors of several HTTP libraries.
        raise CcrepError(
            f"cannot download {backbone.name} ({type(error).__name__}); connect to huggingface.co"
            " once, or set CCREP_MODELS_DIR to a folder that holds it"
        ) from error


def _revisions(backbone: Backbone) -> Iterator[str | None]:
    """Where its safetensors may be. An older model's main branch has only a pickle."""
    yield backbone.revision
    if backbone.revision is None:
        from huggingface_hub import get_repo_discussions

        conversions = get_repo_discussions(
            backbone.name, author=_CONVERTER, discussion_type="pull_request"
        )
        yield from (conversion.git_reference for conversion in conversions)


def _digest(folder: Path) -> str:
    with (folder / "model.safetensors").open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
