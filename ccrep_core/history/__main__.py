"""The background indexer: `python -m ccrep_core.history GIT_DIR BASE SIZE`."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from ccrep_core.change.git import Repository
from ccrep_core.history.cache import cache_folder_of
from ccrep_core.history.index import read_entries, window


def main(git_dir: str, base: str, size: str) -> None:
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    repository = Repository.open(Path(git_dir), {**os.environ, "GIT_DIR": git_dir})
    # One indexer at a time is enough: the next command starts another if it is still needed.
    with suppress(Timeout), FileLock(cache_folder_of(repository) / "indexer.lock", timeout=0):
        read_entries(repository, window(repository, base, int(size)))


if __name__ == "__main__":
    main(*sys.argv[1:])
