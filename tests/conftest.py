import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import Repo

from ccrep_core.folders import cache_folder
from ccrep_core.inference.local import stop

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    """The suite has its own settings, git config and inference process, but shares the exports."""
    home, exports = tmp_path_factory.mktemp("home"), cache_folder("exports")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("GIT_", "CCREP_"))]:
            if name not in ("GIT_SSL_CAINFO", "CCREP_MODELS_DIR"):
                patch.delenv(name)
        (home / "cache").mkdir()
        (home / "cache/exports").symlink_to(exports)
        (home / "gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
            '[protocol "file"]\nallow = always\n'
        )
        patch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("CCREP_CACHE_DIR", str(home / "cache"))
        patch.setenv("CCREP_DATA_DIR", str(home / "data"))
        patch.setenv("CCREP_CONFIG", str(home / "config.toml"))
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        yield
        stop()


@pytest.fixture(scope="session")
def models(_isolated, tmp_path_factory):
    subprocess.run(["ccrep", "doctor", "--fix"], cwd=tmp_path_factory.mktemp("none"), check=True)


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo")


@pytest.fixture
def project(repo, models):
    """A few commits in one style, and a staged fix."""
    return repo.with_project()


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    from tiny_designs import make_backbone

    return make_backbone(tmp_path_factory.mktemp("backbone"))
