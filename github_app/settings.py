"""The App's own settings: `CCREP_GITHUB_*` variables, then what `setup` stored."""

import os
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from ccrep_core.errors import CcrepError
from ccrep_core.folders import data_folder
from ccrep_core.settings import load_settings

STORED_FILE = "app.json"

_PREFIX = "CCREP_GITHUB_"
_REQUIRED = ("webhook_secret", "app_id", "private_key_file")


class AppSettings(Struct, frozen=True, omit_defaults=True):
    app_id: int = 0
    private_key_file: str = ""
    webhook_secret: str = ""
    url: str = "https://github.com"
    database_url: str = ""
    disk_gb: Annotated[float, Meta(gt=0)] = 20
    workers: Annotated[int, Meta(ge=1, le=64)] = 4

    @property
    def api_url(self) -> str:
        host = urlsplit(self.url).netloc
        is_hosted = host == "github.com" or host.endswith(".ghe.com")
        return f"https://api.{host}" if is_hosted else f"{self.url}/api/v3"

    def require_credentials(self) -> None:
        for name in _REQUIRED:
            if not getattr(self, name):
                raise CcrepError(
                    f"{_PREFIX}{name.upper()} is not set; set it, or run `ccrep-github setup`"
                )


def data_dir() -> Path:
    """Owner-only, as it holds secrets and clones."""
    folder = Path(os.environ.get(f"{_PREFIX}DATA_DIR") or data_folder() / "github").absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def load_app_settings() -> AppSettings:
    stored = data_dir() / STORED_FILE
    try:
        values = msgspec.json.decode(stored.read_bytes(), type=dict) if stored.exists() else {}
        for name in AppSettings.__struct_fields__:
            if value := os.environ.get(_PREFIX + name.upper(), "").strip():
                values[name] = value.rstrip("/") if name == "url" else value
        settings = msgspec.convert(values, AppSettings, strict=False)
    except msgspec.DecodeError as error:
        raise CcrepError(f"a {_PREFIX} variable or {stored} is wrong: {error}") from None
    if not load_settings().trusts(settings.url):
        raise CcrepError(f"{_PREFIX}URL must start with https://, unless `allow_http` is set")
    return settings
