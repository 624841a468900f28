"""`ccrep hook`"""

from concurrent.futures import wait
from pathlib import Path

import click

from ccrep_core.errors import CcrepError
from ccrep_core.text import printable

_SECONDS_IN_SILENCE = 2
_SECONDS_IN_ALL = 8


@click.group("hook")
def command() -> None:
    """Have a suggestion waiting in whichever editor `git commit` opens."""


@command.command()
def install() -> None:
    """Install the prepare-commit-msg hook in this repository."""
    from ccrep_core import service
    from ccrep_core.service.context import settings_for
    from ccrep_core.service.hook import Hook
    from ccrep_core.service.readiness import prepare_models

    repository = service.open_repository()
    hook = Hook.of(repository)
    hook.install()
    click.echo(f"Installed {printable(str(hook.path))}")
    click.echo("Quitting the editor now commits the suggestion. To abort, delete it first.")
    try:
        prepare_models(settings_for(repository), ["messages"])
    except CcrepError as error:
        click.echo(f"ccrep: no suggestions yet: {printable(str(error))}", err=True)


@command.command()
def uninstall() -> None:
    """Remove the hook from this repository."""
    from ccrep_core import service
    from ccrep_core.service.hook import Hook

    removed = Hook.of(service.open_repository()).uninstall()
    click.echo("Removed the hook." if removed else "The hook was not installed.")


@command.command()
@click.argument("file", type=click.Path(readable=False, path_type=Path))
@click.argument("source", default="", envvar="PRE_COMMIT_COMMIT_MSG_SOURCE")
@click.argument("_commit", metavar="[COMMIT]", required=False)
def run(file: Path, source: str, _commit: str | None) -> None:
    """What the hook calls, with git's arguments. It never fails."""
    from ccrep_core import service
    from ccrep_core.background import in_thread
    from ccrep_core.change.sources import EmptyChangeError
    from ccrep_core.service.hook import filled_message, replace_file

    answer = in_thread(lambda: filled_message(service.open_repository(), file, source))
    try:
        if not wait([answer], _SECONDS_IN_SILENCE).done:
            click.echo("ccrep: starting up; a few seconds...", err=True)
        if contents := answer.result(_SECONDS_IN_ALL - _SECONDS_IN_SILENCE):
            replace_file(file, contents)
    except EmptyChangeError:
        pass
    except TimeoutError:
        click.echo("ccrep: no suggestion in time; the next commit should have one", err=True)
    except Exception as error:  # No fault of ours may stop a commit.
        click.echo(f"ccrep: no suggestion: {printable(str(error))}", err=True)
