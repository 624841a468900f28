"""The `ccrep` command. Each subcommand imports what it needs when it runs, so start-up is quick."""

import click

from ccrep_core import __version__
from ccrep_core.cli import (
    backtest,
    doctor,
    evaluate,
    hook,
    index,
    mine,
    review,
    serve,
    stop,
    suggest,
    train,
)
from ccrep_core.cli.program import Program


@click.group(cls=Program)
@click.version_option(__version__, message="ccrep %(version)s")
def main() -> None:
    """Commit messages, defect risk and patch correctness, from models on your machine."""


for _module in (suggest, review, backtest, index, hook, doctor, serve, stop, mine, train, evaluate):
    main.add_command(_module.command)
