"""The durable queue: DBOS on SQLite, or on Postgres for several machines."""

import itertools
import json
import sqlite3
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec
from dbos import DBOS, Serializer, SetEnqueueOptions, SetWorkflowID
from filelock import FileLock, Timeout
from sqlalchemy.exc import SQLAlchemyError

from ccrep_core.background import in_thread
from ccrep_core.errors import CcrepError
from github_app.jobs import ForgetJob, Job, ReviewJob
from github_app.settings import AppSettings
from github_app.telemetry import JOB_SECONDS, JOBS, log_event

# DBOS runs only jobs of its own version. This one changes only with the stored format.
FORMAT = "1"

_NAME = "jobs"
_UNFINISHED = ["DELAYED", "ENQUEUED", "PENDING"]
_MOST_TRIES, _LONGEST_PAUSE = 40, 900  # About eight hours in all.
_SECONDS_A_POLL = 0.25
_SECONDS_TO_STOP = 8  # Docker kills after ten.
_ABANDONED_AFTER = timedelta(minutes=30)
_KEPT = {("review", "command"): timedelta(hours=1), ("forget",): timedelta(days=30)}


class TryAgainError(Exception):
    """Its message goes into the log, so it never quotes a repository."""

    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class _Json(Serializer):
    """DBOS would use pickle, which lets whoever can write to the database run code here."""

    def serialize(self, data: Any) -> str:
        return json.dumps(data, default=repr)

    def deserialize(self, serialized_data: str) -> Any:
        return json.loads(serialized_data)


class Queue:
    def __init__(self, settings: AppSettings, folder: Path) -> None:
        self._settings, self._folder = settings, folder

    def start(self, run: Callable[[Job, int], str]) -> None:
        """Starts the workers, on the jobs that this process left unfinished too."""

        @DBOS.workflow(name="job")
        def workflow(encoded: str, tries: int) -> None:
            # A job is safe to run again from its start. In a thread of its own, DBOS takes none
            # of its calls for steps, which a second run would have to repeat exactly.
            in_thread(lambda: self._attempt(run, encoded, tries)).result()
            DBOS.wake_queue(_NAME)

        self._workflow = workflow
        try:
            DBOS(
                config={
                    "name": "ccrep-github",
                    "system_database_url": self._settings.database_url or self._sqlite_url(),
                    "application_version": FORMAT,
                    "executor_id": self._claim_identity(),
                    "serializer": _Json(),
                    "log_level": "WARNING",
                }
            )
            DBOS.launch()
        except SQLAlchemyError as error:
            raise CcrepError(
                f"the queue's database cannot be opened ({type(error).__name__});"
                " check CCREP_GITHUB_DATABASE_URL"
            ) from None
        DBOS.register_queue(
            _NAME,
            worker_concurrency=self._settings.workers,
            partition_concurrency=1,
            polling_interval_sec=_SECONDS_A_POLL,
        )

    def stop(self) -> None:
        DBOS.destroy(workflow_completion_timeout_sec=_SECONDS_TO_STOP)

    def put(self, job: Job, tries: int = 0, delay: float | None = None) -> None:
        """Returns once the job is stored."""
        with (
            SetWorkflowID(f"{job.lane}/{uuid.uuid4()}"),
            SetEnqueueOptions(queue_partition_key=job.lane, delay_seconds=delay),
        ):
            DBOS.enqueue_workflow(_NAME, self._workflow, msgspec.json.encode(job).decode(), tries)
        DBOS.wake_queue(_NAME)

    def count_waiting(self) -> int:
        return len(_list(status=_UNFINISHED))

    def uninstalls(self) -> Iterator[tuple[ForgetJob, float]]:
        """With their times. One machine runs each, but every machine may hold a clone."""
        for found in DBOS.list_workflows(workflow_id_prefix="forget-"):
            assert found.input is not None and found.created_at is not None
            yield (
                msgspec.json.decode(found.input["args"][0], type=ForgetJob),
                found.created_at / 1000,
            )

    def tidy(self) -> None:
        """Takes over from a machine that is gone, and deletes the records of old jobs."""
        stuck = _list(status="PENDING", dequeued_before=_ago(_ABANDONED_AFTER))
        DBOS.recover_workflows(list({job.executor_id for job in stuck} - {DBOS.executor_id}))
        for kinds, age in _KEPT.items():
            old = _list(workflow_id_prefix=list(kinds), completed_before=_ago(age), limit=10_000)
            DBOS.delete_workflows([job.workflow_id for job in old])

    def _attempt(self, run: Callable[[Job, int], str], encoded: str, tries: int) -> None:
        job: Job = msgspec.json.decode(encoded, type=Job)
        started, failure, details = time.monotonic(), None, {}
        try:
            is_stale = isinstance(job, ReviewJob) and _list(
                workflow_id_prefix=f"{job.lane}/", status="ENQUEUED", limit=1
            )
            outcome = "superseded" if is_stale else run(job, tries)
        except TryAgainError as error:
            failure, details = error.__cause__, {"cause": str(error)}
            outcome = "retrying" if tries < _MOST_TRIES else "failed"
            if outcome == "retrying":
                self.put(job, tries + 1, max(error.wait, min(2**tries / 2, _LONGEST_PAUSE)))
        except Exception as error:
            outcome, failure = "failed", error
        JOBS.labels(outcome).inc()
        JOB_SECONDS.observe(seconds := time.monotonic() - started)
        log_event(
            "job", failure, job=job.lane, outcome=outcome, seconds=round(seconds, 3), **details
        )

    def _sqlite_url(self) -> str:
        path = self._folder / "queue.sqlite"
        with closing(sqlite3.connect(path, timeout=30)) as database:
            database.execute("PRAGMA journal_mode=WAL")  # Polling then never delays a delivery.
        return f"sqlite:///{path}"

    def _claim_identity(self) -> str:
        """A restarted process takes the seat that it had, and with it its unfinished jobs."""
        for seat in itertools.count():
            self._seat = FileLock(self._folder / f"seat-{seat}.lock", thread_local=False)
            with suppress(Timeout):
                self._seat.acquire(timeout=0)
                break
        path = self._folder / f"seat-{seat}.id"
        if not (path.exists() and path.read_text()):
            path.write_text(str(uuid.uuid4()))
        return path.read_text()


def _list(**filters: Any) -> list[Any]:
    return DBOS.list_workflows(load_input=False, load_output=False, **filters)


def _ago(age: timedelta) -> str:
    return (datetime.now(UTC) - age).isoformat()
