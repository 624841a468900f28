"""Drives the real language server as an editor would."""

import asyncio
import os
from contextlib import asynccontextmanager
from urllib.parse import quote

from lsprotocol import types
from pytest_lsp import ClientServerConfig, client_capabilities


def box_uri(folder):
    """As VS Code sends it: the root is encoded as a value, and then the whole query is."""
    return "vscode-scm:git/scm0/input?" + quote(
        f"rootUri={quote(folder.as_uri(), safe='')}", safe=""
    )


class Editor:
    def __init__(self, client):
        self.client, self.edits, self._version = client, [], 0

        @client.feature(types.WORKSPACE_APPLY_EDIT)
        def apply_edit(params):
            self.edits += [edit for edits in params.edit.changes.values() for edit in edits]
            return types.ApplyWorkspaceEditResult(True)

    def open(self, uri, text=""):
        self.uri, self.document = uri, types.TextDocumentIdentifier(uri)
        item = types.TextDocumentItem(uri, "git-commit", 0, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def type(self, text):
        self._version += 1
        self.client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(self._version, self.uri),
                [types.TextDocumentContentChangeWholeDocument(text)],
            )
        )

    async def complete(self, column=0, line=0):
        params = types.CompletionParams(self.document, types.Position(line, column))
        return (await self.client.text_document_completion_async(params)).items

    async def ghost_text(self, column, trigger=types.InlineCompletionTriggerKind.Invoked):
        params = types.InlineCompletionParams(
            types.InlineCompletionContext(trigger), self.document, types.Position(0, column)
        )
        return (await self.client.text_document_inline_completion_async(params)).items

    async def actions(self):
        start = types.Range(types.Position(0, 0), types.Position(0, 0))
        params = types.CodeActionParams(self.document, start, types.CodeActionContext([]))
        return await self.client.text_document_code_action_async(params)

    async def diagnostics(self, code):
        async with asyncio.timeout(120):
            while True:
                if found := [
                    d for d in self.client.diagnostics.get(self.uri, []) if d.code == code
                ]:
                    return found
                await asyncio.sleep(0.01)


@asynccontextmanager
async def editor_for(*folders, encoding="utf-16", env=None):
    config = ClientServerConfig(["ccrep-lsp"], server_env=os.environ | (env or {}))
    client = await config.start()
    editor, capabilities = Editor(client), client_capabilities("visual-studio-code")
    capabilities.general = types.GeneralClientCapabilities(position_encodings=[encoding])
    workspace = [types.WorkspaceFolder(folder.as_uri(), folder.name) for folder in folders]
    await client.initialize_session(
        types.InitializeParams(capabilities, workspace_folders=workspace)
    )
    try:
        yield editor
    finally:
        await client.shutdown_session()
        await client.stop()
