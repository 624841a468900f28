"""`ccrep backtest`"""

from pathlib import Path

import click

from ccrep_core.cli.output import json_option, print_json, progress_bars


@click.command("backtest")
@click.option(
    "--commits",
    type=click.IntRange(1, 50_000),
    default=10_000,
    show_default=True,
    help="The latest so many.",
)
@click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), help="Also write a page with plots."
)
@json_option
def command(commits: int, html: Path | None, as_json: bool) -> None:
    """Replay this repository, and compare the defect risk with the fixes that followed."""
    from ccrep_core import service
    from ccrep_core.service.backtest_page import backtest_page
    from ccrep_core.service.wording import backtest_rows, backtest_summary

    repository = service.open_repository()
    with progress_bars() as progress:
        result = service.backtest(repository, commits=commits, progress=progress)
    if html:
        name = (repository.work_tree or repository.common_dir).name
        html.write_text(backtest_page(result, name), encoding="utf-8", errors="replace")
    if as_json:
        print_json(result)
        return
    click.echo(backtest_summary(result))
    if rows := backtest_rows(result):
        click.echo()
        for name, model, baseline in [("", "ccrep", "lines added"), *rows]:
            click.echo(f"{name:26}{model:22}{baseline}".rstrip())
