"""Starts one of ccrep's own modules as a process that outlives the command."""

import os
import subprocess
import sys
from pathlib import Path
from typing import IO

from ccrep_core.folders import cache_folder

# A hook's view of one repository must not follow a process that may serve others.
_GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def spawn(module: str, *arguments: str, log: IO[bytes] | None = None) -> subprocess.Popen[bytes]:
    root: Path = cache_folder("run").parent
    environment = {name: value for name, value in os.environ.items() if name not in _GIT_PLACES}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],  # -P: import nothing from the cwd.
        cwd=root,
        env=environment | {"CCREP_CACHE_DIR": str(root)},
        stdin=subprocess.DEVNULL,
        stdout=log or subprocess.DEVNULL,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
