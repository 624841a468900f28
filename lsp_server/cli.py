"""The `ccrep-lsp` command."""

import click

from ccrep_core import __version__


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Editors pass it.
@click.version_option(__version__, message="ccrep-lsp %(version)s")
def main() -> None:
    """ccrep's language server, on standard input and output."""
    from lsp_server.features import create_server

    create_server().start_io()
