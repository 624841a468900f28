"""How clients find the local inference process: a card in an owner-only folder."""

import os
import sys
from pathlib import Path

import msgspec

import ccrep_core
from ccrep_core.folders import cache_folder
from ccrep_core.hashing import digest

_PACKAGE = Path(ccrep_core.__file__).parent
_MODEL_PLACES = ("CCREP_MODELS_DIR", "HF_HOME", "HF_HUB_CACHE")


class Card(msgspec.Struct, frozen=True):
    """`started` tells the process from a later one with the same id."""

    address: str
    key: bytes
    build: str
    pid: int
    started: float


def run_file(suffix: str) -> Path:
    """One set of files for each installation."""
    return cache_folder("run") / f"{digest(os.fsencode(f'{sys.prefix} {_PACKAGE}'))}.{suffix}"


def current_build() -> str:
    """Changes with an upgrade, and with the place where backbones are looked for."""
    times = [path.stat().st_mtime_ns for path in sorted(_PACKAGE.rglob("*.py"))]
    return digest(repr([times, *map(os.environ.get, _MODEL_PLACES)]).encode())


def read_card() -> Card | None:
    try:
        return msgspec.json.decode(run_file("json").read_bytes(), type=Card)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def write_card(card: Card) -> None:
    unfinished = run_file(f"{card.pid}.part")
    unfinished.touch(0o600)
    unfinished.write_bytes(msgspec.json.encode(card))
    unfinished.replace(run_file("json"))
