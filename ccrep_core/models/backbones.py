"""Pretrained models: finding them, downloading them once, and checking their identity."""

import hashlib
import os
from pathlib import Path

from msgspec import Struct
from tokenizers import Tokenizer

from ccrep_core.errors import CcrepError

_FILES = ("config.json", "tokenizer.json", "model.safetensors")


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

    found = [try_to_load_from_cache(backbone.name, n, revision=backbone.revision) for n in _FILES]
    return Path(str(found[0])).parent if all(isinstance(path, str) for path in found) else None


def fetch(backbone: Backbone) -> Path:
    """The backbone's folder, after a download with a progress bar if it needs one."""
    folder = find_local(backbone) or _download(backbone)
    if missing := [name for name in _FILES if not (folder / name).is_file()]:
        raise CcrepError(f"{folder} lacks {missing[0]}; copy it from the model {backbone.name}")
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
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.encode_special_tokens = True  # `[SEP]` or `<|im_end|>` in code is only text.
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def _download(backbone: Backbone) -> Path:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm  # The hub's own bar is silent unless it is on a terminal.

    try:
        paths = [
            hf_hub_download(backbone.name, n, revision=backbone.revision, tqdm_class=tqdm)
            for n in _FILES
        ]
    except Exception as error:  # The hub's client raises the errors of several HTTP libraries.
        raise CcrepError(
            f"cannot download {backbone.name} ({type(error).__name__}); connect to huggingface.co"
            " once, or set CCREP_MODELS_DIR to a folder that holds it"
        ) from error
    return Path(paths[0]).parent


def _digest(folder: Path) -> str:
    with (folder / "model.safetensors").open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
