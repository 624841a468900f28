"""`ccrep stop`"""

import click


@click.command("stop")
def command() -> None:
    """Stop the local inference process. The next request starts it again."""
    from ccrep_core.inference.local import stop

    click.echo("Stopped." if stop() else "It was not running.")
