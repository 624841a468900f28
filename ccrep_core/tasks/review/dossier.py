"""All that the review models are told about one change."""

from msgspec import Struct

from ccrep_core.change.excerpt import excerpt
from ccrep_core.change.model import Change
from ccrep_core.change.roles import Role
from ccrep_core.change.secrets import redact
from ccrep_core.change.shape import HunkShape, Shape, measure
from ccrep_core.history.past import Past
from ccrep_core.history.process import Process, track_record

EXCERPT_CHARACTERS = 1500

_DESCRIPTION_CHARACTERS = 3000
_MAX_HUNKS = 200


class Dossier(Struct, frozen=True):
    """`change` is an excerpt. `hunks` are those that write the most code."""

    change: Change
    description: str
    shape: Shape
    hunks: tuple[HunkShape, ...]
    process: Process
    commits: int = 1


def dossier_of(
    change: Change, description: str, author: str, past: Past, commits: int = 1
) -> Dossier:
    shape, hunks = measure(change)
    lines = description[:_DESCRIPTION_CHARACTERS].splitlines()
    return Dossier(
        excerpt(change, EXCERPT_CHARACTERS, context=2),
        "\n".join(redact(line.strip()) for line in lines).strip(),
        shape,
        tuple(sorted(hunks, key=lambda hunk: -hunk.written)[:_MAX_HUNKS]),
        track_record(change, author, past),
        commits,
    )


def edits_existing_source(change: Change) -> bool:
    """Only such a change can be a fix, so only it has a patch correctness."""
    return any(
        file.role == Role.SOURCE and file.status != "added" and file.churn for file in change.files
    )
