"""Settings: the environment, then the repository's `.github/ccrep.toml`, then the user's file."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from ccrep_core.errors import CcrepError
from ccrep_core.folders import WEIGHTS, user_settings_file
from ccrep_core.text import read_text

DEFAULT_WINDOW = 5000
REPOSITORY_FILE = ".github/ccrep.toml"

Style = Literal["auto", "conventional", "area", "plain"]

_MAX_FILE_BYTES = 1 << 20


class RepositorySettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What a repository may set. Nothing here can name a server, a model or a program."""

    style: Style = "auto"
    max_subject_length: Annotated[int, Meta(ge=20, le=200)] | None = None
    history_window: Annotated[int, Meta(ge=1, le=50_000)] = DEFAULT_WINDOW


class Settings(RepositorySettings, frozen=True, kw_only=True, forbid_unknown_fields=True):
    device: Literal["auto", "cuda", "mps", "cpu", "cpu-fp32"] = "auto"
    idle_minutes: Annotated[float, Meta(gt=0, le=43_200)] = 240
    server_url: str | None = None
    server_token: str | None = None
    allow_http: bool = False
    generator_model: str | None = None
    generator_url: str | None = None
    generator_key: str | None = None
    message_model: str = str(WEIGHTS / "messages")
    review_model: str = str(WEIGHTS / "review")

    def __post_init__(self) -> None:
        # A relative path would be found in whichever repository the command runs in.
        for name in ("message_model", "review_model"):
            if not Path(getattr(self, name)).is_absolute():
                raise ValueError(f"`{name}` must be an absolute path")
        for name in ("server_url", "generator_url"):
            if url := getattr(self, name):
                address = urlsplit(url)
                is_near = self.allow_http or address.hostname in ("localhost", "127.0.0.1", "::1")
                if address.scheme not in ("https", "http" if is_near else "https"):
                    raise ValueError(
                        f"`{name}` must start with https://, unless `allow_http` is set"
                    )
        if self.generator_url and not self.generator_model:
            raise ValueError("`generator_url` needs a `generator_model`")


Kind = TypeVar("Kind", bound=RepositorySettings)


def load_settings(work_tree: Path | None = None, adapted_model: Path | None = None) -> Settings:
    values = _from_file(user_settings_file(), Settings)
    if adapted_model and adapted_model.is_dir():
        values["message_model"] = str(adapted_model)
    if work_tree:
        values |= _from_file(work_tree / REPOSITORY_FILE, RepositorySettings)
    for name in Settings.__struct_fields__:
        if value := os.environ.get(f"CCREP_{name.upper()}"):
            values[name] = value
    return _check(values, Settings, f"a CCREP_ variable or {user_settings_file()}")


def _from_file(path: Path, kind: type[RepositorySettings]) -> dict[str, Any]:
    if not path.is_file():
        return {}
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise CcrepError(f"{path} is too large to be a settings file; remove or shorten it")
    try:
        values = {name.lower(): value for name, value in tomllib.loads(read_text(path)).items()}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CcrepError(f"{path} is not valid TOML: {error}") from None
    if personal := [
        n for n in values if n in Settings.__struct_fields__ and n not in kind.__struct_fields__
    ]:
        raise CcrepError(
            f"{path} may not set `{personal[0]}`; it belongs in {user_settings_file()}"
        )
    if kind is RepositorySettings:  # The user's are checked once the environment has joined them.
        _check(values, kind, str(path))
    return values


def _check(values: dict[str, Any], kind: type[Kind], origin: str) -> Kind:
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$.", "`").replace("Object contains unknown field", "unknown")
        raise CcrepError(f"{origin}: {problem}; see docs/settings.md") from None
