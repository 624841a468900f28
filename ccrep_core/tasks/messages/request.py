"""What is asked of the message model, and what it answers."""

from typing import Annotated

from msgspec import Meta, Struct

from ccrep_core.history.convention import Convention
from ccrep_core.limits import MAX_SUGGESTIONS
from ccrep_core.tasks.messages.brief import Brief

SURE_ENOUGH = 0.5  # The confidence from which editors show ghost text unasked.


class MessageRequest(Struct, frozen=True, tag="message"):
    brief: Brief
    convention: Convention
    prefix: str = ""
    count: Annotated[int, Meta(ge=1, le=MAX_SUGGESTIONS)] = 1


class Suggestion(Struct, frozen=True):
    subject: str
    body: str
    confidence: float

    @property
    def message(self) -> str:
        return f"{self.subject}\n\n{self.body}" if self.body else self.subject
