"""Metrics, and logs as JSON lines that hold neither a token nor code."""

import json
import logging
import traceback
from datetime import UTC, datetime

from prometheus_client import Counter, Gauge, Histogram

DELIVERIES = Counter("ccrep_deliveries", "Webhook deliveries.", ["outcome"])
JOBS = Counter("ccrep_jobs", "Runs of a job.", ["outcome"])
JOB_SECONDS = Histogram(
    "ccrep_job_seconds", "How long a run took.", buckets=(0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)
)
WAITING = Gauge("ccrep_jobs_waiting", "Jobs that are queued, running or due for another try.")

_log = logging.getLogger("ccrep")


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # Where and of what kind, but not its message, which may quote a repository's text.
            frames = traceback.extract_tb(error.__traceback__)[-3:]
            line |= {"error": type(error).__name__, "at": [f"{f.name}:{f.lineno}" for f in frames]}
        return json.dumps(line)


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    _log.setLevel(logging.INFO)
    # DBOS adds a handler of its own unless it finds one.
    logging.getLogger("dbos").addHandler(logging.NullHandler())
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)


def log_event(event: str, error: BaseException | None = None, **fields: object) -> None:
    level = logging.WARNING if error else logging.INFO
    _log.log(level, event, exc_info=error, extra={"fields": fields})
