"""`ccrep serve`"""

import click

from ccrep_core.errors import CcrepError

_SHORTEST_TOKEN = 16
_file = click.Path(exists=True, dir_okay=False)


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65_535), default=8765, show_default=True)
@click.option("--certificate", type=_file, help="A PEM certificate, to serve HTTPS.")
@click.option("--key", type=_file, help="Its private key, if in a file of its own.")
def command(host: str, port: int, certificate: str | None, key: str | None) -> None:
    """Run the inference process in the foreground, for a team. Needs CCREP_SERVER_TOKEN."""
    from ccrep_core.settings import load_settings

    settings = load_settings()
    if len(settings.server_token or "") < _SHORTEST_TOKEN:
        raise CcrepError(
            f"a server needs a token; set CCREP_SERVER_TOKEN to {_SHORTEST_TOKEN} or more"
            " random characters"
        )
    import uvicorn

    from ccrep_core.inference import local, shelf
    from ccrep_core.inference.protocol import Setup
    from ccrep_core.inference.server import create_app

    setup = Setup.of(settings)
    for task in shelf.status(setup).unprepared:
        local.prepare(setup, task)
    app = create_app(setup, settings.server_token or "")
    uvicorn.run(app, host=host, port=port, ssl_certfile=certificate, ssl_keyfile=key)
