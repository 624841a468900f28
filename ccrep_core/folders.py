"""Where ccrep keeps what does not belong to one repository."""

import os
from pathlib import Path

import platformdirs

from ccrep_core.hashing import digest

WEIGHTS = Path(__file__).parent / "weights"


def cache_folder(name: str) -> Path:
    """An owner-only folder whose contents can all be made again."""
    root = Path(os.environ.get("CCREP_CACHE_DIR") or platformdirs.user_cache_dir("ccrep", False))
    folder = root.absolute() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def data_folder() -> Path:
    root = os.environ.get("CCREP_DATA_DIR") or platformdirs.user_data_dir("ccrep", False)
    return Path(root).absolute()


def adapted_model_folder(git_dir: Path) -> Path:
    """Among the user's own data: anyone could have put a model inside a repository."""
    return data_folder() / "adapted" / digest(bytes(git_dir))


def user_settings_file() -> Path:
    named = os.environ.get("CCREP_CONFIG")
    return Path(named) if named else platformdirs.user_config_path("ccrep", False) / "config.toml"
