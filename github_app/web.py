"""The HTTP endpoints."""

import hmac
from collections.abc import Callable
from http import HTTPStatus

import msgspec
from flask import Flask, Response, request
from flask.typing import ResponseReturnValue
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from ccrep_core import __version__
from github_app.events import job_for
from github_app.jobs import Job
from github_app.telemetry import DELIVERIES, WAITING, log_event

MAX_BODY_BYTES = 25 << 20  # GitHub sends no more.


def status_app(count_waiting: Callable[[], int]) -> Flask:
    """Both endpoints ask the queue, so they fail when its database does."""
    app = Flask(__name__)
    WAITING.set_function(count_waiting)

    @app.get("/health")
    def health() -> ResponseReturnValue:
        return {"status": "ok", "version": __version__, "waiting": count_waiting()}

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(), content_type=CONTENT_TYPE_LATEST)

    return app


def add_webhook(app: Flask, secret: str, store: Callable[[Job], None]) -> None:
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES

    def answer(status: HTTPStatus, outcome: str) -> ResponseReturnValue:
        DELIVERIES.labels(outcome).inc()
        log_event("delivery", outcome=outcome, id=request.headers.get("X-GitHub-Delivery", "")[:64])
        return {"status": outcome}, status

    @app.post("/webhook")
    def webhook() -> ResponseReturnValue:
        body = request.get_data()
        expected = "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex()
        given = request.headers.get("X-Hub-Signature-256", "")
        if not hmac.compare_digest(given.encode(), expected.encode()):
            return answer(HTTPStatus.UNAUTHORIZED, "bad signature")
        try:
            job = job_for(request.headers.get("X-GitHub-Event", ""), body)
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            return answer(HTTPStatus.BAD_REQUEST, "malformed")
        if job is None:
            return answer(HTTPStatus.OK, "ignored")
        store(job)
        return answer(HTTPStatus.ACCEPTED, "queued")
