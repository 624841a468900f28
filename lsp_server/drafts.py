"""What is known about one pending change, worked out off the event loop and remembered."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, TypeVar

from ccrep_core import service
from ccrep_core.background import in_thread
from ccrep_core.history.convention import Convention
from ccrep_core.tasks.messages.request import Suggestion

Result = TypeVar("Result")

ALTERNATIVES = 3

_SECONDS_IF_PARTIAL = 20
_PREFIXES_KEPT = 200


def off_loop(work: Callable[[], Result]) -> asyncio.Future[Result]:
    return asyncio.wrap_future(in_thread(work))


class Draft:
    def __init__(self, source: service.Source) -> None:
        self.source = source
        self.review: service.Review | None = None
        self._born = time.monotonic()
        self._is_partial = False
        self._answers: dict[tuple[str, int], list[Suggestion]] = {}
        self._runs: dict[object, asyncio.Future[Any]] = {}
        self._asking = asyncio.Lock()

    @property
    def is_outdated(self) -> bool:
        """Whether the index has had time to learn more than this draft knew."""
        return self._is_partial and time.monotonic() > self._born + _SECONDS_IF_PARTIAL

    async def convention(self) -> Convention:
        return (await self._ready()).convention

    async def suggestions(self, prefix: str, count: int) -> list[Suggestion]:
        """A caller that is cancelled while it waits for its turn costs the model nothing."""
        if known := self._known(prefix, count):
            return known
        suggester = await self._ready()
        await self._asking.acquire()
        if known := self._known(prefix, count):
            self._asking.release()
            return known
        return await asyncio.shield(self._ask(suggester, prefix, count))

    async def assess(self) -> service.Review:
        self.review = await self._once(service.review)
        self._is_partial |= self.review.history == "partial"
        return self.review

    async def _ready(self) -> service.Suggester:
        suggester = await self._once(service.Suggester)
        self._is_partial |= not suggester.complete
        return suggester

    async def _once(self, work: Callable[[service.Source], Result]) -> Result:
        """All callers share one run, which outlives a cancel. A failed run is tried again."""
        if work not in self._runs:
            self._runs[work] = off_loop(lambda: work(self.source))
        try:
            return await asyncio.shield(self._runs[work])
        except Exception:
            self._runs.pop(work, None)
            raise

    async def _ask(self, suggester: service.Suggester, prefix: str, count: int) -> list[Suggestion]:
        try:
            found = await off_loop(lambda: suggester.suggest(count=count, prefix=prefix, body=True))
        finally:
            self._asking.release()
        if len(self._answers) > _PREFIXES_KEPT:
            self._answers.clear()
        self._answers[prefix, count] = found.suggestions
        return found.suggestions

    def _known(self, prefix: str, count: int) -> list[Suggestion]:
        """Typing along a suggestion needs no new one."""
        for (typed, asked), earlier in reversed(self._answers.items()):
            needed = earlier[:count]
            still_fit = all(found.subject.startswith(prefix) for found in needed)
            if asked >= count and prefix.startswith(typed) and still_fit:
                return needed
        return []
