"""`ccrep index`"""

import click

from ccrep_core.cli.output import progress_bars


@click.command("index")
@click.option("--messages-only", is_flag=True, help="Skip what only `review` needs.")
def command(messages_only: bool) -> None:
    """Bring this repository's history up to date, and wait for it."""
    from ccrep_core import service

    with progress_bars() as progress:
        repository = service.open_repository()
        commits = service.index(repository, for_review=not messages_only, progress=progress)
    click.echo(f"The index is up to date: {commits:,} commit{'s' * (commits != 1)}.")
