"""Pretrained models: finding them, downloading them once, and checking their identity."""

import os
from pathlib import Path

from msgspec import Struct
from tokenizers import Tokenizer

from ccrep_core.errors import CcrepError
from ccrep_core.hashing import file_sha256

_FILES = ("config.json", "model.safetensors")
_TOKENIZERS = (("tokenizer.json",), ("vocab.json", "merges.txt"))  # CodeBERT has the second kind.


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
    from ccrep_core.models.download import download

    return download(backbone.name, backbone.revision, _TOKENIZERS)


def _digest(folder: Path) -> str:
    return file_sha256(folder / "model.safetensors")
