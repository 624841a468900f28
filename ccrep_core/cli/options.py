"""The options that several commands share."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ccrep_core.limits import MAX_DIFF_BYTES

if TYPE_CHECKING:
    from ccrep_core.service import Source

commit_option = click.option("--commit", metavar="REV", help="Read this commit.")
diff_option = click.option(
    "--diff",
    metavar="FILE",
    type=click.Path(allow_dash=True, readable=False),
    help="Read a patch; - is stdin.",
)
clones_option = click.option(
    "--clones",
    default="{owner}/{name}",
    show_default=True,
    metavar="PATTERN",
    help="Where each listed repository is cloned.",
)


def at_most_one(given: Mapping[str, object]) -> None:
    names = [name for name, value in given.items() if value not in (None, False)]
    if len(names) > 1:
        raise click.UsageError(f"{names[0]} and {names[1]} cannot be used together.")


def valid_text(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    """Bytes of an argument that are not in the locale's encoding cannot be sent on."""
    return value and value.encode(errors="replace").decode()


def read_patch(name: str) -> "Source":
    from ccrep_core import service

    try:
        with click.open_file(name, "rb") as file:
            data = file.read(MAX_DIFF_BYTES + 1)
    except OSError as error:
        raise service.CcrepError(f"cannot read {name} ({error.strerror}); check the path") from None
    return service.patch(data, Path.cwd())
