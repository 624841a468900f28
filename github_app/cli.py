"""The `ccrep-github` command."""

import click

from ccrep_core import __version__
from ccrep_core.cli.options import valid_text
from ccrep_core.cli.program import Program

_host = click.option("--host", default="127.0.0.1", show_default=True)
_PORT = click.IntRange(0, 65_535)


@click.group(cls=Program)
@click.version_option(__version__, message="ccrep-github %(version)s")
def main() -> None:
    """A GitHub App that comments defect risk and patch correctness on pull requests."""


@main.command()
@click.option(
    "--webhook-url",
    prompt="The address at which GitHub will reach /webhook",
    help="Such as https://ccrep.example.com/webhook.",
)
@click.option("--org", help="The organization to own the App; by default, your account.")
@click.option("--port", type=_PORT, default=0, help="For the page that starts the flow.")
def setup(webhook_url: str, org: str | None, port: int) -> None:
    """Create a private App on GitHub, and store its secrets."""
    from github_app.settings import data_dir, load_app_settings
    from github_app.setup import register

    if not webhook_url.startswith(("https://", "http://")):
        raise click.BadParameter("it must start with https://", param_hint="--webhook-url")
    address = webhook_url.rstrip("/").removesuffix("/webhook") + "/webhook"
    page = register(load_app_settings(), address, org, port, click.echo)
    click.echo(f"Its secrets are in {data_dir()}. Start `ccrep-github serve`, then install it:")
    click.echo(f"{page}/installations/new")


@main.command()
@_host
@click.option("--port", type=_PORT, default=8080, show_default=True)
def serve(host: str, port: int) -> None:
    """Take webhooks at POST /webhook, and run the workers."""
    from github_app.running import run
    from github_app.settings import load_app_settings

    run(load_app_settings(), host, port, takes_webhooks=True)


@main.command()
@_host
@click.option("--port", type=_PORT, help="Serve /health and /metrics here.")
def worker(host: str, port: int | None) -> None:
    """Run the workers alone."""
    from github_app.running import run
    from github_app.settings import load_app_settings

    run(load_app_settings(), host, port, takes_webhooks=False)


@main.command()
@click.argument("revisions", metavar="BASE..HEAD")
@click.option("--message", callback=valid_text, help="The pull request's title and text.")
def preview(revisions: str, message: str | None) -> None:
    """Print the comment that a local branch would get. It needs no App."""
    if ".." not in revisions:
        raise click.UsageError(f"Give a range, such as {revisions}..HEAD.")
    from ccrep_core import service
    from ccrep_core.change.sources import range_ends
    from github_app.comment import comment_of
    from github_app.report import rules_at, score

    repository = service.open_repository()
    base, head = range_ends(repository, revisions)
    rules = rules_at(repository, base)
    if rules.mistake:
        raise service.CcrepError(rules.mistake)
    report = score(repository, base, head, message, rules)
    if report.review is None:
        raise service.CcrepError(f"there is nothing to score: {report.cause}")
    click.echo(comment_of(report, None))
