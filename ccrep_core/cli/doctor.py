"""`ccrep doctor`"""

import sys

import click

from ccrep_core.text import printable

_COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}


@click.command("doctor")
@click.option("--fix", is_flag=True, help="Download and prepare any model that is not ready.")
def command(fix: bool) -> None:
    """Check the device, the models, the process, the index and the hook."""
    from ccrep_core.service.health import check_health

    failed = False
    for check in check_health(prepare=fix):
        state = click.style(f"{check.state:4}", _COLOURS[check.state])
        click.echo(f"{state}  {check.subject:9} {printable(check.finding)}")
        failed |= check.state == "FAIL"
    sys.exit(failed)
