"""The `ccrep` command. Each subcommand imports what it needs when it runs, so start-up is quick."""

import io
import sys
from typing import Any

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
from ccrep_core.cli.output import printable
from ccrep_core.errors import CcrepError

_EXTRAS = {"accelerate": "train", "lightgbm": "train", "sklearn": "train"}


class _Ccrep(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except BrokenPipeError:
            raise
        except ModuleNotFoundError as error:
            if error.name not in _EXTRAS:
                raise
            cause = f"this needs the `{_EXTRAS[error.name]}` extra; see docs/training.md"
        except (CcrepError, OSError) as error:
            cause = str(error)
        click.echo(f"ccrep: {printable(cause)}", err=True)
        sys.exit(1)


@click.group(cls=_Ccrep, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="ccrep %(version)s")
def main() -> None:
    """Commit messages, defect risk and patch correctness, from models on your machine."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # What git expects of a message.


for _module in (suggest, review, backtest, index, hook, doctor, serve, stop, mine, train, evaluate):
    main.add_command(_module.command)
