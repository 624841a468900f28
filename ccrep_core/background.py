"""Work that the caller need not wait for: threads, and processes that outlive the command."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import IO, TypeVar

from ccrep_core.change.git import without_git_places
from ccrep_core.folders import cache_folder

Result = TypeVar("Result")


def in_thread(work: Callable[[], Result]) -> Future[Result]:
    """Unlike an executor's threads, this one never holds up the program's exit."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def module_command(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, *arguments]  # -P: import nothing from the cwd.


def spawn(
    module: str, *arguments: str, stdin: bytes = b"", log: IO[bytes] | None = None
) -> subprocess.Popen[bytes]:
    root = cache_folder("run").parent
    process = subprocess.Popen(
        module_command(module, *arguments),
        cwd=root,
        env=without_git_places(os.environ) | {"CCREP_CACHE_DIR": str(root)},
        stdin=subprocess.PIPE,
        stdout=log or subprocess.DEVNULL,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    assert process.stdin is not None
    with process.stdin:
        process.stdin.write(stdin)
    in_thread(process.wait)  # A long-lived parent reaps it.
    return process
