"""A trained model on disk: a folder with a versioned `config.json` and safetensors files."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
import safetensors.numpy

from ccrep_core.errors import CcrepError
from ccrep_core.models.trees import Array

FORMAT = 1

Config = TypeVar("Config")


def write_config(folder: Path, config: msgspec.Struct) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    encoded = msgspec.json.encode({"format": FORMAT, **msgspec.to_builtins(config)})
    (folder / "config.json").write_bytes(msgspec.json.format(encoded) + b"\n")


def read_config(folder: Path, kind: type[Config]) -> Config:
    path = folder / "config.json"
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict[str, object])
        if fields.pop("format", None) != FORMAT:
            raise CcrepError(f"{path} is in a format that this ccrep does not know; upgrade ccrep")
        return msgspec.convert(fields, kind)
    except (OSError, msgspec.DecodeError) as error:
        raise CcrepError(f"{folder} is not a trained model: {error}") from None


def write_json(folder: Path, name: str, value: object) -> None:
    (folder / f"{name}.json").write_bytes(msgspec.json.encode(value))


def read_json(folder: Path, name: str, kind: type[Config]) -> Config:
    try:
        return msgspec.json.decode((folder / f"{name}.json").read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError) as error:
        raise CcrepError(f"{folder} is not a whole trained model: {error}") from None


def write_arrays(folder: Path, name: str, arrays: Mapping[str, Array]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    packed = safetensors.numpy.save({key: np.array(a, order="C") for key, a in arrays.items()})
    (folder / f"{name}.safetensors").write_bytes(packed)


def read_arrays(folder: Path, name: str) -> dict[str, Array]:
    try:
        return safetensors.numpy.load_file(folder / f"{name}.safetensors")
    except (OSError, safetensors.SafetensorError) as error:
        raise CcrepError(f"{folder} is not a whole trained model: {error}") from None
