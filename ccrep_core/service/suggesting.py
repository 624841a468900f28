"""Suggests commit messages."""

import re

from msgspec.structs import replace

from ccrep_core.change.sources import Source
from ccrep_core.history.convention import Convention, find_convention
from ccrep_core.history.subjects import TICKET
from ccrep_core.inference.client import InferenceClient
from ccrep_core.service.context import context_of, finish_in_background
from ccrep_core.service.results import History, Suggestions, summarize_files
from ccrep_core.settings import Settings
from ccrep_core.tasks.messages.body import body_of
from ccrep_core.tasks.messages.brief import brief_of
from ccrep_core.tasks.messages.request import MessageRequest


class Suggester:
    """Reads a change and its history once, then continues any number of prefixes."""

    def __init__(
        self, source: Source, settings: Settings | None = None, *, may_prepare: bool = True
    ) -> None:
        context = context_of(source, settings)
        self.source, self.complete = source, context.past.complete
        self.convention = find_convention(context.past, context.settings)
        self.brief = brief_of(source.change, source.author, context.past)
        self._client = InferenceClient(context.settings, may_prepare=may_prepare)
        self._ticket = _branch_ticket(source, self.convention)
        if not self.complete:
            finish_in_background(source, context.settings, "messages")

    def suggest(self, *, count: int = 1, prefix: str = "", body: bool = False) -> Suggestions:
        # The model is never shown tickets, so one that is typed is kept out of its sight too.
        before, after = self._ticket
        if not (prefix.startswith(before) or before.startswith(prefix)):
            before = ""
        room = self.convention.max_length - len(before) - len(after)
        request = MessageRequest(
            self.brief, replace(self.convention, max_length=room), prefix[len(before) :], count
        )
        text = body_of(self.source.change) if body else ""
        suggestions = [
            replace(found, subject=before + found.subject + _unless_in(prefix, after), body=text)
            for found in self._client.write(request)
        ]
        history: History = "complete" if self.complete else "partial"
        return Suggestions(suggestions, summarize_files(self.source.change), history)


def suggest(
    source: Source,
    *,
    count: int = 1,
    prefix: str = "",
    body: bool = False,
    settings: Settings | None = None,
) -> Suggestions:
    """Up to `count` different subjects, best first. Each starts with `prefix`, as typed."""
    return Suggester(source, settings).suggest(count=count, prefix=prefix, body=body)


def _branch_ticket(source: Source, convention: Convention) -> tuple[str, str]:
    """What goes before and after a subject, if subjects carry tickets and the branch has one."""
    if convention.ticket and source.repository and not source.committed:
        branch = source.repository.optional("symbolic-ref", "--quiet", "--short", "HEAD") or ""
        for found in re.finditer(rf"(?<![A-Za-z0-9]){TICKET}(?![\d.])", branch, re.IGNORECASE):
            ticket = found[0].upper()
            # `fix-12` is no ticket, but `proj-12` is one where PROJ is in use.
            if ticket == found[0] or ticket.partition("-")[0] in convention.ticket_projects:
                before, after = convention.ticket.replace("{ticket}", ticket).split("{subject}")
                return before, after
    return "", ""


def _unless_in(prefix: str, ending: str) -> str:
    return "" if ending in prefix else ending
