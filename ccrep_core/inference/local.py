"""Reaches the local inference process, starting or replacing it when it must."""

import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection

import msgspec

from ccrep_core.background import module_command, spawn
from ccrep_core.errors import CcrepError
from ccrep_core.inference.protocol import Setup, Task
from ccrep_core.inference.registry import current_build, read_card, run_file

_ATTEMPTS = 3
_SECONDS_TO_START = 60
_SECONDS_TO_ANSWER = 600


class LocalTransport:
    def __init__(self, idle_minutes: float) -> None:
        self._idle_minutes = idle_minutes

    def exchange(self, body: bytes) -> bytes:
        for _ in range(_ATTEMPTS):  # A request changes nothing, so it is safe to send again.
            with _connect() or self._start() as connection, suppress(OSError, EOFError):
                connection.send_bytes(body)
                if not connection.poll(_SECONDS_TO_ANSWER):
                    raise CcrepError("the inference process does not answer; run `ccrep stop`")
                return connection.recv_bytes()
        raise CcrepError(f"the inference process keeps stopping; see {run_file('log')}")

    def _start(self) -> Connection:
        from filelock import FileLock  # Only a cold start pays for the import.

        with FileLock(run_file("lock")):
            if connection := _connect():  # Another client held the lock and started it.
                return connection
            stop()
            with run_file("log").open("wb") as log:
                process = spawn("ccrep_core.inference", str(self._idle_minutes), log=log)
            deadline = time.monotonic() + _SECONDS_TO_START
            while process.poll() is None and time.monotonic() < deadline:
                if connection := _connect():
                    return connection
                time.sleep(0.02)
            process.kill()
        raise CcrepError(f"the inference process did not start; see {run_file('log')}")


def stop() -> bool:
    """Whether there was a process to stop."""
    import psutil

    card = read_card()
    run_file("json").unlink(missing_ok=True)
    with suppress(psutil.Error):
        if card and (process := psutil.Process(card.pid)).create_time() == card.started:
            process.terminate()
            process.resume()  # A stopped process would never see the signal.
            return True
    return False


def prepare(setup: Setup, task: Task) -> None:
    """Downloads and exports in a child of the client, where the user can see the progress."""
    done = subprocess.run(
        module_command("ccrep_core.inference.prepare", task),
        input=msgspec.json.encode(setup),
        stdout=subprocess.PIPE,
        stderr=sys.__stderr__,
        check=False,
    )
    if done.returncode:
        cause = done.stdout.decode(errors="replace").strip().rpartition("\n")[2]
        raise CcrepError(cause or "the models could not be prepared; check free memory and disk")


def _connect() -> Connection | None:
    card = read_card()
    if card and card.build == current_build():
        with suppress(OSError, EOFError, AuthenticationError):
            return Client(card.address, authkey=card.key)
    return None
