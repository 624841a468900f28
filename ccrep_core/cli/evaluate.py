"""`ccrep evaluate`"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import click

from ccrep_core.cli.design_options import Pairs, design_from, design_options, refuse_options
from ccrep_core.cli.output import json_option, print_json

Figures = dict[str, object]

_FOR_FOLDS = ("group_by", "small", "backbone", "changes")
_FOR_ROWS = ("against", "folds", "where", "rows", *_FOR_FOLDS)


@click.command("evaluate")
@click.argument("model", required=False)
@click.option(
    "--data",
    type=click.Path(exists=True, path_type=Path),
    help="A file of rows, or the output of `ccrep mine`; for messages, also a table of commits.",
)
@click.option(
    "--split", type=click.Choice(["train", "valid", "dev", "test"]), help="Its rows to test."
)
@click.option("--against", metavar="MODEL", help="Compare with this one, by paired bootstrap.")
@click.option("--folds", type=click.IntRange(2), help="Train anew and test in so many folds.")
@click.option("--group-by", metavar="FIELD", help="Rows that agree in this share a fold.")
@design_options
@click.option(
    "--outputs",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Score the messages in this file instead of a model.",
)
@click.option("--compare", nargs=2, metavar="A B", help="With --outputs: a paired bootstrap.")
@click.option("--typing", is_flag=True, help="For a table of commits: count the characters saved.")
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write each row's result to this JSON Lines file.",
)
@json_option
def command(
    model: str | None,
    data: Path | None,
    split: str | None,
    against: str | None,
    folds: int | None,
    group_by: str | None,
    small: bool,
    backbone: str | None,
    changes: Pairs,
    where: Pairs,
    rows: int | None,
    clones: str,
    outputs: Path | None,
    compare: tuple[str, str] | None,
    typing: bool,
    save: Path | None,
    as_json: bool,
) -> None:
    """Measure MODEL: a trained folder, a preset in folds, or `messages` or `review` as in use."""
    from ccrep_core.settings import load_settings
    from ccrep_core.training.rows import write_rows

    results: Sequence[object] = []
    if outputs:
        refuse_options(["model", "data", "split", "typing", "save", *_FOR_ROWS], "--outputs")
        from ccrep_core.evaluation.outputs import compare_outputs, score_outputs

        figures = compare_outputs(outputs, *compare) if compare else score_outputs(outputs)
    elif not (model and data):
        raise click.UsageError("Give a model with --data, or --outputs.")
    elif model == "review":
        refuse_options(["compare", "typing", "save", *_FOR_ROWS], "review")
        figures = _review(data, "dev" if split in (None, "test") else str(split))
    elif model == "messages" and data.is_file() and not _holds_rows(data):
        refuse_options(["compare", "split", *_FOR_ROWS], "a table of commits")
        from ccrep_core.evaluation.messages import run_cases, summarize

        results = cases = list(run_cases(data, clones, load_settings(), typing=typing))
        figures = summarize(cases)
    else:
        unfit = ["split"] if folds else _FOR_FOLDS
        refuse_options(["compare", "typing", *unfit], "--folds" if folds else "a trained model")
        from ccrep_core.evaluation.contenders import folded_trial, held_out_trial
        from ccrep_core.training.designs.data import Data

        names, source = [model, *filter(None, [against])], Data(data, where, rows, clones)
        if folds:
            design_of = partial(design_from, small=small, backbone=backbone, changes=changes)
            trial = folded_trial(names, design_of, source, folds, group_by, load_settings())
        else:
            trial = held_out_trial(
                names, source, "test" if split == "dev" else split, load_settings()
            )
        results, figures = trial.rows(), trial.figures()
    if save:
        write_rows(save, results)
    if as_json:
        print_json(figures)
    else:
        click.echo("\n".join(_lines(figures)))


def _holds_rows(path: Path) -> bool:
    return not {".jsonl", ".json", ".csv"}.isdisjoint(map(str.lower, path.suffixes))


def _review(data: Path, split: str) -> Figures:
    from ccrep_core.evaluation.review import evaluate_review
    from ccrep_core.models.engine import choose_engine
    from ccrep_core.settings import load_settings
    from ccrep_core.tasks.review.reviewer import prepared_reviewer
    from ccrep_core.training.mine_reviews import ReviewRow
    from ccrep_core.training.rows import read_mined

    settings, rows = load_settings(), read_mined(data, "review", split, ReviewRow)
    engine = choose_engine(settings.device)
    return evaluate_review(prepared_reviewer(Path(settings.review_model), engine), rows)


def _lines(figures: Figures, indent: str = "") -> Iterator[str]:
    from ccrep_core.text import printable

    for key, value in figures.items():
        name = indent + printable(key).replace("_", " ")
        if isinstance(value, dict):
            yield name
            yield from _lines(value, indent + "  ")
        else:
            numbers = value if isinstance(value, tuple) else [value]
            shown = (f"{x:.4g}" if isinstance(x, float) else f"{x:,}" for x in numbers)
            yield f"{name:30}{' to '.join(shown)}"
