"""The messages between a client and the inference process, as JSON."""

from typing import Generic, Literal, TypeVar

from msgspec import Struct

from ccrep_core.settings import Settings
from ccrep_core.tasks.messages.request import MessageRequest
from ccrep_core.tasks.review.request import ReviewRequest, ScoreRequest, VectorRequest

VERSION = 1

Result = TypeVar("Result")
Task = Literal["messages", "review"]


class Setup(Struct, frozen=True):
    """Which models answer. A local client chooses; a team's server uses its own."""

    device: str
    message_model: str
    review_model: str
    generator_model: str | None
    generator_url: str | None
    generator_key: str | None
    defect_model: str | None = None
    patch_model: str | None = None
    vector_model: str | None = None

    @classmethod
    def of(cls, settings: Settings) -> "Setup":
        return cls(*(getattr(settings, name) for name in cls.__struct_fields__))


class StatusRequest(Struct, frozen=True, tag="status"):
    pass


class Status(Struct, frozen=True):
    """`review_model` is a hash of the weights, which scores are cached by."""

    version: str
    device: str
    review_model: str
    unprepared: tuple[Task, ...]
    scores_quickly: bool = True  # Whether a few hundred commits can be scored while someone waits.


Job = MessageRequest | ReviewRequest | ScoreRequest | VectorRequest | StatusRequest


class Request(Struct, frozen=True):
    version: int
    job: Job
    interactive: bool = True
    setup: Setup | None = None


class Failure(Struct, frozen=True):
    kind: Literal["refused", "busy", "unprepared", "failed"]
    message: str


class Reply(Struct, Generic[Result], frozen=True):
    result: Result | None = None
    failure: Failure | None = None
