"""`ccrep mine`"""

from pathlib import Path

import click

from ccrep_core.cli.options import clones_option

_TASKS = ("messages", "review")


@click.command("mine")
@click.argument("sources", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for the rows.",
)
@click.option(
    "--task",
    "tasks",
    multiple=True,
    type=click.Choice(_TASKS),
    default=_TASKS,
    help="Both by default.",
)
@clones_option
def command(sources: tuple[Path, ...], out: Path, tasks: tuple[str, ...], clones: str) -> None:
    """Turn repositories into training rows. A source is a clone, or a table that lists clones."""
    from ccrep_core.training.mining import mine
    from ccrep_core.training.repositories import list_projects

    mine(list_projects(sources, clones), tasks, out)
