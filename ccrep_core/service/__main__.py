"""The background indexer: `python -m ccrep_core.service`, with an `Errand` on standard input."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil
from filelock import FileLock, Timeout

from ccrep_core.change.git import Repository
from ccrep_core.history.cache import cache_folder_of
from ccrep_core.service.context import Errand
from ccrep_core.service.indexing import index


def main(errand: Errand) -> None:
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    repository = Repository.open(Path(errand.git_dir), {**os.environ, "GIT_DIR": errand.git_dir})
    # One indexer at a time is enough: the next command starts another if it is still needed.
    with suppress(Timeout), FileLock(cache_folder_of(repository) / "indexer.lock", timeout=0):
        index(
            repository,
            errand.base,
            for_review=errand.purpose == "review",
            settings=errand.settings,
        )


if __name__ == "__main__":
    main(msgspec.json.decode(sys.stdin.buffer.read(), type=Errand))
