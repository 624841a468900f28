"""Asks the inference process: the local one, or the server that the settings name."""

import time
from collections.abc import Sequence
from typing import Any

import msgspec

from ccrep_core.change.model import Change
from ccrep_core.errors import CcrepError
from ccrep_core.inference import local
from ccrep_core.inference.protocol import (
    VERSION,
    Job,
    Reply,
    Request,
    Result,
    Setup,
    Status,
    StatusRequest,
)
from ccrep_core.settings import Settings
from ccrep_core.tasks.messages.request import MessageRequest, Suggestion
from ccrep_core.tasks.review.dossier import Dossier
from ccrep_core.tasks.review.request import (
    Assessment,
    Logits,
    ReviewRequest,
    ScoreRequest,
    VectorRequest,
)

_PAUSES = (0.2, 1, 5, 0)  # Seconds before each new try while the queue is full.


class InferenceClient:
    """With `may_prepare` off, a model that needs a download or an export is an error instead."""

    def __init__(
        self, settings: Settings, *, interactive: bool = True, may_prepare: bool = True
    ) -> None:
        self._settings, self._interactive, self._may_prepare = settings, interactive, may_prepare
        self._setup = None if settings.server_url else Setup.of(settings)

    def write(self, request: MessageRequest) -> list[Suggestion]:
        return self._ask(request, list[Suggestion])

    def assess(self, dossiers: Sequence[Dossier]) -> list[Assessment]:
        return self._ask(ReviewRequest(tuple(dossiers)), list[Assessment])

    def score(self, dossiers: Sequence[Dossier]) -> list[Logits]:
        return self._ask(ScoreRequest(tuple(dossiers)), list[Logits])

    def vectors(self, changes: Sequence[Change]) -> list[list[float]]:
        return self._ask(VectorRequest(tuple(changes)), list[list[float]])

    def status(self) -> Status:
        return self._ask(StatusRequest(), Status)

    def _ask(self, job: Job, kind: type[Result]) -> Result:
        body = msgspec.json.encode(Request(VERSION, job, self._interactive, self._setup))
        for pause in _PAUSES:
            try:
                reply: Any = msgspec.json.decode(self._exchange(body), type=Reply[kind])  # type: ignore[valid-type]
            except msgspec.DecodeError:
                raise CcrepError("the server's answer is not ccrep's; check `server_url`") from None
            if reply.failure is None:
                return reply.result
            if reply.failure.kind == "unprepared" and self._setup and self._may_prepare:
                local.prepare(self._setup, "messages" if type(job) is MessageRequest else "review")
            elif reply.failure.kind == "busy":
                time.sleep(pause)
            else:
                break
        raise CcrepError(reply.failure.message)

    def _exchange(self, body: bytes) -> bytes:
        if url := self._settings.server_url:
            from ccrep_core.web import post_json  # Local requests do without urllib's import.

            return post_json(f"{url.rstrip('/')}/infer", body, self._settings.server_token)
        return local.LocalTransport(self._settings.idle_minutes).exchange(body)
