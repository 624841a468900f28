"""One worker that takes waiting jobs in batches, interactive ones first, from a bounded queue."""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from ccrep_core.errors import CcrepError


class BusyError(CcrepError):
    pass


@dataclass(eq=False)
class _Ticket:
    group: Hashable
    job: Any
    interactive: bool
    future: Future[Any] = field(default_factory=Future)


class Scheduler:
    """`run(group, jobs)` gives a result for each job, and each is passed on as it comes.

    Only jobs of one group share a batch.
    """

    def __init__(
        self,
        run: Callable[[Any, Sequence[Any]], Iterable[Any]],
        *,
        capacity: int = 128,
        batch: int = 16,
    ) -> None:
        self._run, self._capacity, self._batch = run, capacity, batch
        self._waiting: list[_Ticket] = []
        self._changed = threading.Condition()
        threading.Thread(target=self._work, daemon=True).start()

    def submit(self, group: Hashable, job: Any, *, interactive: bool) -> Future[Any]:
        # Background work may fill only half of the queue, so that it cannot lock people out.
        room = self._capacity if interactive else self._capacity // 2
        with self._changed:
            if len(self._waiting) >= room:
                raise BusyError("the inference process is busy; try again in a moment")
            self._waiting.append(ticket := _Ticket(group, job, interactive))
            self._changed.notify()
        return ticket.future

    def _work(self) -> None:
        while True:
            self._answer(self._take_batch())

    def _take_batch(self) -> list[_Ticket]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            first = next((t for t in self._waiting if t.interactive), self._waiting[0])
            # A background batch stays small: an interactive job may have to wait for its end.
            size = self._batch if first.interactive else 1
            batch = [
                ticket
                for ticket in self._waiting
                if (ticket.group, ticket.interactive) == (first.group, first.interactive)
            ][:size]
            self._waiting = [ticket for ticket in self._waiting if ticket not in batch]
        return batch

    def _answer(self, batch: list[_Ticket]) -> None:
        try:
            results = self._run(batch[0].group, [ticket.job for ticket in batch])
            for ticket, result in zip(batch, results, strict=True):
                ticket.future.set_result(result)
        except Exception as error:  # Out of memory, or one bad job: the others are not to blame.
            if len(batch) == 1:
                batch[0].future.set_exception(error)
        # Outside the handler, whose traceback would keep the failed batch's memory.
        left = [ticket for ticket in batch if not ticket.future.done()]
        for half in filter(None, [left[: len(left) // 2], left[len(left) // 2 :]]):
            self._answer(half)
