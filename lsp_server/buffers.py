"""An open commit message: its text, and the change that it is for."""

from dataclasses import dataclass, replace

from lsprotocol import types
from pygls.workspace import TextDocument

from ccrep_core.service import Source
from ccrep_core.service.message_file import MessageFile
from lsp_server.desks import Desk
from lsp_server.drafts import Draft


@dataclass(frozen=True)
class Buffer:
    """`source` is what a running `git commit` is committing; without one, the index counts."""

    desk: Desk
    document: TextDocument
    opened_as: MessageFile
    is_box: bool
    source: Source | None = None

    @property
    def file(self) -> MessageFile:
        # Not `document.lines`, which would also split at a form feed.
        lines = [line.removesuffix("\r") for line in self.document.source.split("\n")]
        return replace(self.opened_as, lines=lines)

    @property
    def subject(self) -> str | None:
        """None where the first line is one of git's comments."""
        line = self.file.lines[0]
        return None if not self.is_box and line.startswith(self.opened_as.comment) else line

    async def draft(self) -> Draft:
        return self.desk.draft_of(self.source) if self.source else await self.desk.staged()

    def typed_before(self, position: types.Position) -> str | None:
        """None unless the cursor is in the subject."""
        if position.line or self.subject is None:
            return None
        codec = self.document.position_codec
        return self.subject[: codec.position_from_client_units([self.subject], position).character]

    def range_of(self, start_of_subject: str) -> types.Range:
        end = self.document.position_codec.client_num_units(start_of_subject)
        return types.Range(types.Position(0, 0), types.Position(0, end))
