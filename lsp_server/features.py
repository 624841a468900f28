"""The handlers. Each translates a request, delegates it, and never blocks the event loop."""

import asyncio
from contextlib import suppress
from typing import Any

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ccrep_core import service
from ccrep_core.change.sources import EmptyChangeError
from ccrep_core.tasks.messages.request import SURE_ENOUGH, Suggestion
from lsp_server import hints, uris
from lsp_server.buffers import Buffer
from lsp_server.drafts import ALTERNATIVES, off_loop
from lsp_server.server import CcrepServer

WRITE_MESSAGE = "ccrep.writeMessage"

Action = types.CodeAction | types.Command

_REQUEST_FAILED = -32803


def create_server() -> CcrepServer:
    server = CcrepServer()
    server.feature(types.INITIALIZED)(initialized)
    server.feature(types.SHUTDOWN)(shutdown)
    server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(initialized)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(did_open)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(did_change)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(did_close)
    server.feature(types.TEXT_DOCUMENT_COMPLETION)(completion)
    server.feature(types.TEXT_DOCUMENT_INLINE_COMPLETION, types.InlineCompletionOptions())(
        ghost_text
    )
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION)(code_actions)
    server.command(WRITE_MESSAGE)(write_message)
    server.feature("ccrep/follow")(follow)
    server.feature("ccrep/suggest")(suggest)
    return server


async def initialized(ls: CcrepServer, _: Any) -> None:
    for uri in [*ls.workspace.folders] or filter(None, [ls.workspace.root_uri]):
        await _follow(ls, uri)


def shutdown(ls: CcrepServer, _: None) -> None:
    ls.cancel_tasks()


async def follow(ls: CcrepServer, params: Any) -> None:
    """The VS Code extension names its repositories, and wants to hear of their reviews."""
    ls.reports_reviews = True
    await _follow(ls, params.root)


def did_open(ls: CcrepServer, params: types.DidOpenTextDocumentParams) -> None:
    uri = params.text_document.uri
    ls.buffers[uri] = asyncio.ensure_future(ls.open(uri))
    ls.replace_task(("hints", uri), ls.publish_hints(uri))


def did_change(ls: CcrepServer, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    ls.replace_task(("hints", uri), ls.publish_hints(uri))


def did_close(ls: CcrepServer, params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    ls.buffers.pop(uri, None)
    ls.replace_task(("hints", uri), asyncio.sleep(0))
    ls.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))


async def completion(ls: CcrepServer, params: types.CompletionParams) -> types.CompletionList:
    buffer = await ls.buffer(params.text_document.uri)
    if buffer is None or (typed := buffer.typed_before(params.position)) is None:
        return types.CompletionList(is_incomplete=False, items=[])
    items = [
        types.CompletionItem(
            label=found.subject,
            kind=types.CompletionItemKind.Text,
            detail=f"ccrep, confidence {found.confidence:.0%}",
            sort_text=f"{rank:02}",
            filter_text=found.subject,
            text_edit=types.TextEdit(buffer.range_of(typed), found.subject),
        )
        for rank, found in enumerate(await _continuations(ls, buffer, typed, ALTERNATIVES))
    ]
    return types.CompletionList(is_incomplete=True, items=items)


async def ghost_text(
    ls: CcrepServer, params: types.InlineCompletionParams
) -> types.InlineCompletionList:
    buffer = await ls.buffer(params.text_document.uri)
    typed = buffer and buffer.typed_before(params.position)
    if buffer is None or typed is None or typed != buffer.subject:
        return types.InlineCompletionList([])
    was_asked = params.context.trigger_kind == types.InlineCompletionTriggerKind.Invoked
    return types.InlineCompletionList(
        [
            types.InlineCompletionItem(found.subject, range=buffer.range_of(typed))
            for found in await _continuations(ls, buffer, typed, 1)
            if was_asked or found.confidence >= SURE_ENOUGH
        ]
    )


async def code_actions(ls: CcrepServer, params: types.CodeActionParams) -> list[Action]:
    uri = params.text_document.uri
    buffer = await ls.buffer(uri)
    if buffer is None or buffer.subject is None:
        return []
    actions: list[Action] = [
        types.Command("ccrep: write the commit message", WRITE_MESSAGE, arguments=[uri])
    ]
    with ls.saying_once(), suppress(EmptyChangeError):
        draft = await buffer.draft()
        convention = await draft.convention()
        if hints.style_hints(buffer, convention):
            suggested = (await ls.suggestions(draft, ""))[0].subject
            fix = types.CodeAction(
                "Follow this repository's style",
                types.CodeActionKind.QuickFix,
                hints.style_hints(buffer, convention),
                is_preferred=True,
                edit=_replacing_subject(
                    buffer, hints.mended(buffer.subject, convention, suggested)
                ),
            )
            actions.insert(0, fix)
    return actions


async def write_message(ls: CcrepServer, uri: str) -> None:
    """Continues the subject, and adds a body unless there is one."""
    buffer = await ls.buffer(uri)
    if buffer is None or (typed := buffer.subject) is None:
        return
    with ls.saying_once():
        found = (await ls.suggestions(await buffer.draft(), typed))[0]
        if buffer.subject != typed:
            return  # The user typed on meanwhile, and their text comes first.
        file = buffer.file
        text = found.subject if file.has_body else found.message
        needs_gap = text != found.subject and any(line.strip() for line in file.lines[1:2])
        edit = _replacing_subject(buffer, text + "\n" * needs_gap)
        await ls.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit))


async def suggest(ls: CcrepServer, params: Any) -> dict[str, Any]:
    """For the extension's button. `fallback` is what Commit takes if nothing is staged."""
    try:
        folder = uris.folder_of(params.root)
        if folder is None:
            raise service.CcrepError(f"{params.root} is not a folder on this machine")
        desk = await ls.desk_at(folder)
        try:
            draft, is_staged = await desk.staged(), True
        except EmptyChangeError:
            untracked = params.fallback == "all"
            source = await off_loop(lambda: service.unstaged(desk.repository, untracked=untracked))
            draft, is_staged = desk.draft_of(source), False
        found = await ls.suggestions(draft, params.prefix)
    except (service.CcrepError, OSError) as error:
        raise JsonRpcException(str(error), _REQUEST_FAILED) from None
    return {"suggestions": msgspec.to_builtins(found), "staged": is_staged}


async def _follow(ls: CcrepServer, uri: str) -> None:
    if folder := uris.folder_of(uri):
        with suppress(service.CcrepError, OSError):  # Not every folder is a repository.
            ls.work_ahead(await ls.desk_at(folder))


async def _continuations(
    ls: CcrepServer, buffer: Buffer, typed: str, count: int
) -> list[Suggestion]:
    async def find() -> list[Suggestion]:
        with ls.saying_once():
            found = await ls.suggestions(await buffer.draft(), typed, count)
            return [suggestion for suggestion in found if suggestion.subject != typed]
        return []

    return await ls.replace_task((count, buffer.document.uri), find())


def _replacing_subject(buffer: Buffer, text: str) -> types.WorkspaceEdit:
    edit = types.TextEdit(buffer.range_of(buffer.subject or ""), text)
    return types.WorkspaceEdit(changes={buffer.document.uri: [edit]})
