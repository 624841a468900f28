"""Settings: the environment, then the repository's `.github/ccrep.toml`, then the user's file."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct, defstruct

from ccrep_core.errors import CcrepError, without_json_path
from ccrep_core.folders import WEIGHTS, user_settings_file
from ccrep_core.text import decode_lines

DEFAULT_WINDOW = 5000
REPOSITORY_FILE = ".github/ccrep.toml"
MAX_FILE_BYTES = 1 << 20

_MODEL_FOLDERS = ("message_model", "review_model", "defect_model", "patch_model", "vector_model")

Style = Literal["auto", "conventional", "area", "plain"]
Band = Literal["low", "medium", "high"]


class RepositorySettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What a repository may set. Nothing here can name a server, a model or a program."""

    style: Style = "auto"
    max_subject_length: Annotated[int, Meta(ge=20, le=200)] | None = None
    history_window: Annotated[int, Meta(ge=1, le=50_000)] = DEFAULT_WINDOW
    ignore_paths: tuple[str, ...] = ()
    ignore_authors: tuple[str, ...] = ()
    comment_from: Band = "low"
    fail_above: Annotated[float, Meta(ge=0, le=1)] | None = None


class Settings(RepositorySettings, frozen=True, kw_only=True, forbid_unknown_fields=True):
    device: Literal["auto", "cuda", "cuda-compiled", "cuda-fp32", "mps", "cpu", "cpu-fp32"] = "auto"
    idle_minutes: Annotated[float, Meta(gt=0, le=43_200)] = 240
    server_url: str | None = None
    server_token: str | None = None
    allow_http: bool = False
    generator_model: str | None = None
    generator_url: str | None = None
    generator_key: str | None = None
    message_model: str = str(WEIGHTS / "messages")
    review_model: str = str(WEIGHTS / "review")
    defect_model: str | None = None
    patch_model: str | None = None
    vector_model: str | None = None

    def __post_init__(self) -> None:
        # A relative path would be found in whichever repository the command runs in.
        for name in _MODEL_FOLDERS:
            if (folder := getattr(self, name)) is not None and not Path(folder).is_absolute():
                raise ValueError(f"`{name}` must be an absolute path")
        for name in ("server_url", "generator_url"):
            if (url := getattr(self, name)) and not self.trusts(url):
                raise ValueError(f"`{name}` must start with https://, unless `allow_http` is set")
        if self.generator_url and not self.generator_model:
            raise ValueError("`generator_url` needs a `generator_model`")

    def trusts(self, url: str) -> bool:
        """Whether code and tokens may travel to this address."""
        address = urlsplit(url)
        is_near = self.allow_http or address.hostname in ("localhost", "127.0.0.1", "::1")
        return address.scheme == "https" or (address.scheme == "http" and is_near)


def load_settings(
    shared: Mapping[str, Any] | None = None, adapted_model: Path | None = None
) -> Settings:
    """`shared` is what the repository's file sets."""
    values = read_values(user_settings_file(), Settings)
    if adapted_model and adapted_model.is_dir():
        values["message_model"] = str(adapted_model)
    values |= shared or {}
    for name in Settings.__struct_fields__:
        if value := os.environ.get(f"CCREP_{name.upper()}"):
            is_list = name.startswith("ignore_")
            values[name] = value.split(",") if is_list else _in_lower_case(name, value)[1]
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise _mistake(f"a CCREP_ variable or {user_settings_file()}", error) from None


def shared_values(work_tree: Path | None) -> dict[str, Any]:
    return read_values(work_tree / REPOSITORY_FILE, RepositorySettings) if work_tree else {}


def read_values(path: Path, kind: type[RepositorySettings]) -> dict[str, Any]:
    if not path.is_file():
        return {}
    with path.open("rb") as file:
        return parse_values(file.read(MAX_FILE_BYTES + 1), str(path), kind)


def parse_values(data: bytes, origin: str, kind: type[RepositorySettings]) -> dict[str, Any]:
    if len(data) > MAX_FILE_BYTES:
        raise CcrepError(f"{origin} is too large to be a settings file; remove or shorten it")
    text = decode_lines(data).read()
    try:
        values = dict(_in_lower_case(*pair) for pair in tomllib.loads(text).items())
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        problem = str(error).replace("at end of document", f"at line {len(text.splitlines())}")
        raise CcrepError(f"{origin} is not valid TOML: {problem}") from None
    types = {field.name: field.type for field in msgspec.structs.fields(Settings)}
    for name, value in values.items():
        try:
            if name not in types:
                raise ValueError(f"unknown `{name}`")
            if name not in kind.__struct_fields__:
                raise ValueError(f"it may not set `{name}`, which belongs in the user's own file")
            msgspec.convert({name: value}, defstruct("One", [(name, types[name])]), strict=False)
        except (ValueError, msgspec.ValidationError) as error:
            raise _mistake(f"{origin}, line {_line_of(name, text)}", error) from None
    return values


def _in_lower_case(name: str, value: Any) -> tuple[str, Any]:
    is_choice = name.lower() in ("style", "comment_from", "device") and isinstance(value, str)
    return name.lower(), value.lower() if is_choice else value


def _line_of(name: str, text: str) -> int:
    found = re.search(rf"""^[ \t\["']{{0,40}}{re.escape(name)}(?![\w-])""", text, re.I | re.M)
    return text.count("\n", 0, found.start() if found else 0) + 1


def _mistake(place: str, error: Exception) -> CcrepError:
    return CcrepError(f"{place}: {without_json_path(error)}; see docs/settings.md")
