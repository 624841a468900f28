"""The App's identity on GitHub, and clients that act as it."""

import threading
import time
from datetime import UTC, datetime, timedelta
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import Any

from github import Auth, Github, GithubException, GithubIntegration, RateLimitExceededException
from jwt import PyJWTError
from urllib3 import Retry

from ccrep_core.errors import CcrepError
from ccrep_core.text import read_text
from github_app.settings import AppSettings

_TOKEN_MARGIN = timedelta(minutes=10)
_LEAST_RATE_LIMIT_WAIT = 60  # What GitHub asks for when it names no time.
# Only reads are sent again at once. A failed write may have happened, so its job starts over.
_QUICK_RETRY = Retry(
    total=2,
    allowed_methods={"GET"},
    status_forcelist=(500, 502, 503, 504),
    backoff_factor=0.2,
    raise_on_status=False,
    respect_retry_after_header=False,
)


class App:
    """Shared by all jobs. PyGithub's clients are not thread-safe, so each call makes a new one."""

    def __init__(self, settings: AppSettings) -> None:
        self.settings = settings
        self._tokens: dict[int, tuple[str, datetime]] = {}
        self._minting = threading.Lock()
        key = read_text(Path(settings.private_key_file))
        try:
            self._auth = Auth.AppAuth(settings.app_id, key)
            self._auth.create_jwt()
        except (AssertionError, PyJWTError, ValueError):
            raise CcrepError(f"{settings.private_key_file} is not the App's private key") from None

    def as_itself(self) -> GithubIntegration:
        return GithubIntegration(auth=self._auth, **client_options(self.settings))

    def as_installation(self, installation: int) -> Github:
        auth = Auth.Token(self.token(installation))
        return Github(auth=auth, lazy=True, **client_options(self.settings))

    def token(self, installation: int) -> str:
        with self._minting:
            known = self._tokens.get(installation)
            if known is None or known[1] < datetime.now(UTC) + _TOKEN_MARGIN:
                granted = self.as_itself().get_access_token(installation)
                known = self._tokens[installation] = granted.token, granted.expires_at
            return known[0]

    def drop_token(self, installation: int) -> None:
        self._tokens.pop(installation, None)

    @cached_property
    def login(self) -> str:
        """The author of its comments."""
        return f"{self.as_itself().get_app().slug}[bot]"


def client_options(settings: AppSettings) -> dict[str, Any]:
    # PyGithub's pauses are for one client making many calls; a job makes two writes at most.
    pauses = {"seconds_between_requests": None, "seconds_between_writes": None}
    return {"base_url": settings.api_url, "retry": _QUICK_RETRY, "per_page": 100, **pauses}


def seconds_to_wait(error: GithubException) -> float | None:
    """How long GitHub wants to be left alone, or None if trying again cannot help."""
    headers = error.headers or {}
    if "retry-after" in headers:
        return float(headers["retry-after"])
    is_refusal = error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)
    if is_refusal and headers.get("x-ratelimit-remaining") == "0":
        return float(headers.get("x-ratelimit-reset", 0)) - time.time() + 1
    if (
        isinstance(error, RateLimitExceededException)
        or error.status == HTTPStatus.TOO_MANY_REQUESTS
    ):
        return _LEAST_RATE_LIMIT_WAIT
    may_pass = error.status == HTTPStatus.UNAUTHORIZED or error.status >= 500
    return 0 if may_pass else None
