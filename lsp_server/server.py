"""The server's state: its repositories and open messages, and the work that it does ahead."""

import asyncio
import logging
import uuid
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from lsprotocol import types
from pygls.lsp.server import LanguageServer

from ccrep_core import __version__, service
from ccrep_core.change.sources import EmptyChangeError
from ccrep_core.service.commit_in_progress import (
    change_being_committed,
    repository_at,
    repository_of_message,
)
from ccrep_core.service.context import settings_for
from ccrep_core.service.message_file import MessageFile
from ccrep_core.service.readiness import prepare_models, unprepared_models
from ccrep_core.tasks.messages.request import Suggestion
from lsp_server import hints, uris
from lsp_server.buffers import Buffer
from lsp_server.desks import Desk
from lsp_server.drafts import ALTERNATIVES, Draft, off_loop

REVIEWED = "ccrep/reviewed"

_SECONDS_A_LOOK = 0.2
_log = logging.getLogger(__name__)


class CcrepServer(LanguageServer):
    def __init__(self) -> None:
        # Full: pygls counts a form feed as a line break, so incremental edits would land wrong.
        super().__init__(
            "ccrep", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full
        )
        self.buffers: dict[str, asyncio.Future[Buffer | None]] = {}
        self.reports_reviews = False
        self._desks: dict[Path, Desk] = {}
        self._tasks: dict[object, asyncio.Task[Any]] = {}
        self._said: set[str] = set()
        self._loading = asyncio.Lock()
        self._is_loaded = False

    def replace_task(self, key: object, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Runs `work`, and cancels what ran under that key before, which is now stale."""
        if earlier := self._tasks.get(key):
            earlier.cancel()
        task = self._tasks[key] = asyncio.create_task(work)
        return task

    def cancel_tasks(self) -> None:
        for task in self._tasks.values():
            task.cancel()

    def report_server_error(self, error: Exception, source: object) -> None:
        """pygls would tell the client, and fail without end if it is the client that is gone."""
        _log.error("The language server failed: %r", error)

    @contextmanager
    def saying_once(self) -> Iterator[None]:
        """Tells the user of a failure, unless it is the one they were told of last."""
        try:
            yield
        except (service.CcrepError, OSError) as error:
            if str(error) not in self._said:
                self._said.add(str(error))
                is_routine = isinstance(error, EmptyChangeError)
                kind = types.MessageType.Info if is_routine else types.MessageType.Warning
                self.window_show_message(types.ShowMessageParams(kind, f"ccrep: {error}"))

    async def desk_at(self, folder: Path) -> Desk:
        return self._desks.get(folder) or self._follow(
            await off_loop(lambda: Desk(repository_at(folder)))
        )

    def work_ahead(self, desk: Desk) -> None:
        self.replace_task(("ahead", desk.root), self._work_ahead(desk))

    async def open(self, uri: str) -> Buffer | None:
        document = self.workspace.get_text_document(uri)
        text = document.source.replace("\r\n", "\n")
        with self.saying_once():
            if root := uris.source_control_root(uri):
                return Buffer(await self.desk_at(root), document, MessageFile([], "\0"), True)
            if path := uris.message_file(uri):
                desk = self._follow(await off_loop(lambda: Desk(repository_of_message(path))))
                file = await off_loop(lambda: MessageFile.parse(text, desk.repository))
                source = None
                with suppress(EmptyChangeError):
                    source = await off_loop(
                        lambda: change_being_committed(desk.repository, desk.git_dir, file)
                    )
                return Buffer(desk, document, file, False, source)
        return None

    async def buffer(self, uri: str) -> Buffer | None:
        return await asyncio.shield(self.buffers[uri]) if uri in self.buffers else None

    async def suggestions(
        self, draft: Draft, prefix: str, count: int = ALTERNATIVES
    ) -> list[Suggestion]:
        if not self._is_loaded:
            await asyncio.shield(self._load(draft))
        found = await draft.suggestions(prefix, count)
        self._said.clear()
        return found

    async def publish_hints(self, uri: str) -> None:
        if (buffer := await self.buffer(uri)) is None:
            return

        def publish(found: list[types.Diagnostic]) -> None:
            version = buffer.document.version
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(uri, found, version)
            )

        found = []
        with self.saying_once(), suppress(EmptyChangeError):
            draft = await buffer.draft()
            found = hints.style_hints(buffer, await draft.convention())
            if draft.review is None:
                publish(found)
                await self.suggestions(draft, "")  # The message matters more than the risk.
            found = [*found, hints.risk_note(buffer, await draft.assess())]
        publish(found)

    def _follow(self, desk: Desk) -> Desk:
        if desk.root not in self._desks:
            self._desks[desk.root] = desk
            self.replace_task(("watch", desk.root), self._watch(desk))
        return self._desks[desk.root]

    async def _watch(self, desk: Desk) -> None:
        seen = None
        while desk.git_dir.exists():
            if (stamp := desk.stamp()) != seen:
                seen = stamp
                self.work_ahead(desk)
            await asyncio.sleep(_SECONDS_A_LOOK)
        del self._desks[desk.root]

    async def _work_ahead(self, desk: Desk) -> None:
        review = None
        with self.saying_once(), suppress(EmptyChangeError):
            draft = await desk.staged()
            await self.suggestions(draft, "")
            review = await draft.assess()
        if self.reports_reviews:
            self.protocol.notify(
                REVIEWED, {"root": desk.root.as_uri(), "review": msgspec.to_builtins(review)}
            )
        for uri in self.buffers:
            self.replace_task(("hints", uri), self.publish_hints(uri))

    async def _load(self, draft: Draft) -> None:
        async with self._loading:
            if self._is_loaded:
                return
            settings = await off_loop(lambda: settings_for(draft.source.repository))
            async with self._progress("Loading the model") as report:
                if "messages" in await off_loop(lambda: unprepared_models(settings)):
                    report("Downloading and preparing the model; this happens once")
                    await off_loop(lambda: prepare_models(settings, ["messages"]))
                await draft.suggestions("", ALTERNATIVES)
            self._is_loaded = True

    @asynccontextmanager
    async def _progress(self, message: str) -> AsyncIterator[Any]:
        window, progress, token = (
            self.client_capabilities.window,
            self.work_done_progress,
            str(uuid.uuid4()),
        )
        if not (window and window.work_done_progress):
            yield _log.info
            return
        await progress.create_async(token)
        progress.begin(token, types.WorkDoneProgressBegin("ccrep", message=message))
        try:
            yield lambda text: progress.report(token, types.WorkDoneProgressReport(message=text))
        finally:
            progress.end(token, types.WorkDoneProgressEnd())
