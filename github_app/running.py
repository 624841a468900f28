"""Puts the App's parts together, and runs them until a signal comes."""

import os
import signal
import threading
from collections.abc import Callable
from typing import Any

from waitress.server import create_server

from ccrep_core.background import in_thread
from github_app.api import App
from github_app.clones import Clones
from github_app.queue import Queue
from github_app.redelivery import redeliver_missed
from github_app.settings import AppSettings, data_dir
from github_app.telemetry import log_event, start_logging
from github_app.web import MAX_BODY_BYTES, add_webhook, status_app
from github_app.worker import Worker

_SECONDS_A_TIDYING = 300
_LONGEST_PAUSE = 60


def run(settings: AppSettings, host: str, port: int | None, *, takes_webhooks: bool) -> None:
    settings.require_credentials()
    app, folder, stopping = App(settings), data_dir(), threading.Event()
    clones, queue = Clones(folder / "clones", settings.disk_gb * 1e9), Queue(settings, folder)
    site = status_app(queue.count_waiting)
    if takes_webhooks:
        add_webhook(site, settings.webhook_secret, queue.put)
    # Bound before any job starts, so that a port in use is a plain error.
    limits: dict[str, Any] = {"threads": 8, "max_request_body_size": MAX_BODY_BYTES + 1}
    server = None if port is None else create_server(site, host=host, port=port, **limits)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    start_logging()
    queue.start(Worker(app, clones, queue.put).run)
    if server:
        in_thread(server.run)
    if takes_webhooks:
        in_thread(lambda: _catch_up(app, stopping))
    log_event("started", host=host, port=port)
    while not stopping.is_set():
        in_thread(lambda: _succeeds("tidying", lambda: _tidy(queue, clones)))
        stopping.wait(_SECONDS_A_TIDYING)
    queue.stop()
    log_event("stopped")
    os._exit(0)  # A job that is still running would hold up the exit. It resumes at the next start.


def _catch_up(app: App, stopping: threading.Event) -> None:
    def ask() -> None:
        log_event("caught up", redelivered=redeliver_missed(app))

    pause = 1
    while not _succeeds("catching up", ask) and not stopping.wait(pause):
        pause = min(2 * pause, _LONGEST_PAUSE)


def _tidy(queue: Queue, clones: Clones) -> None:
    for job, time in queue.uninstalls():
        clones.forget(job, unused_since=time)
    clones.trim()
    queue.tidy()


def _succeeds(name: str, chore: Callable[[], None]) -> bool:
    try:
        chore()
    except Exception as error:
        log_event(f"{name} failed", error)
        return False
    return True
