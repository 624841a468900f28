"""`ccrep evaluate`"""

from collections.abc import Iterator
from pathlib import Path

import click

from ccrep_core.cli.options import clones_option
from ccrep_core.cli.output import json_option, print_json


@click.command("evaluate")
@click.argument("model", type=click.Choice(["messages", "review"]))
@click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, path_type=Path),
    help="For messages, a table of commits; for review, the output of `ccrep mine`.",
)
@clones_option
@click.option("--split", type=click.Choice(["dev", "valid"]), default="dev", help="For review.")
@click.option("--typing", is_flag=True, help="For messages: also count the characters saved.")
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help="For messages: write each case to this JSON Lines file.",
)
@json_option
def command(
    model: str, data: Path, clones: str, split: str, typing: bool, save: Path | None, as_json: bool
) -> None:
    """Measure the message or review model that the settings name, beside its baseline."""
    from ccrep_core.settings import load_settings
    from ccrep_core.training.rows import read_mined, write_rows

    settings = load_settings()
    if model == "messages":
        from ccrep_core.evaluation.messages import run_cases, summarize

        cases = list(run_cases(data, clones, settings, typing=typing))
        figures = summarize(cases)
        if save:
            write_rows(save, cases)
    else:
        from ccrep_core.evaluation.review import evaluate_review
        from ccrep_core.models.engine import choose_engine
        from ccrep_core.tasks.review.reviewer import prepared_reviewer
        from ccrep_core.training.mine_reviews import ReviewRow

        rows = read_mined(data, "review", split, ReviewRow)
        reviewer = prepared_reviewer(Path(settings.review_model), choose_engine(settings.device))
        figures = evaluate_review(reviewer, rows)
    if as_json:
        print_json(figures)
    else:
        click.echo("\n".join(_lines(figures)))


def _lines(figures: dict[str, object], indent: str = "") -> Iterator[str]:
    for key, value in figures.items():
        name = indent + key.replace("_", " ")
        if isinstance(value, dict):
            yield name
            yield from _lines(value, indent + "  ")
        else:
            numbers = value if isinstance(value, tuple) else [value]
            shown = (f"{x:.3g}" if isinstance(x, float) else f"{x:,}" for x in numbers)
            yield f"{name:30}{' to '.join(shown)}"
