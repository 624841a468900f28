"""`ccrep train`"""

from pathlib import Path

import click

from ccrep_core.cli.design_options import Pairs, design_from, design_options, refuse_options

_folder = click.Path(exists=True, file_okay=False, path_type=Path)
_file = click.Path(exists=True, dir_okay=False, path_type=Path)
_ADAPT_EXAMPLES = 1500
_SHIPPED = {
    "messages": "the message model that ccrep ships",
    "review": "the defect risk and patch correctness model that ccrep ships",
}
_FOR_DESIGNS = ("valid", "small", "changes", "where", "rows", "clones")
_FOR_MESSAGES = ("start", "compiled")
_FOR_REVIEW = ("patches", "issues", "without")


@click.command("train")
@click.argument("preset", required=False)
@click.option("--list", "listing", is_flag=True, help="Name the presets, or one preset's settings.")
@click.option(
    "--data",
    type=click.Path(exists=True, path_type=Path),
    help="A file of rows, or the output of `ccrep mine`.",
)
@click.option("--valid", type=_file, help="Rows to choose the best pass on.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The model's folder.  [default: models/PRESET]",
)
@design_options
@click.option("--examples", type=click.IntRange(1), help="For shipped models: how many to learn.")
@click.option("--from", "start", type=_folder, help="For messages: a model to train further.")
@click.option(
    "--compile", "compiled", is_flag=True, help="For messages: faster; needs a C++ compiler."
)
@click.option("--patches", type=_file, help="For review: patches that tests have judged.")
@click.option("--issues", type=_file, help="For review: the text behind each patch's bug.")
@click.option("--without", multiple=True, metavar="PROJECT", help="Leave out its patches.")
@click.option("--adapt", is_flag=True, help="Tune the message model on this repository.")
def command(
    preset: str | None,
    listing: bool,
    data: Path | None,
    valid: Path | None,
    out: Path | None,
    small: bool,
    backbone: str | None,
    changes: Pairs,
    where: Pairs,
    rows: int | None,
    clones: str,
    examples: int | None,
    start: Path | None,
    compiled: bool,
    patches: Path | None,
    issues: Path | None,
    without: tuple[str, ...],
    adapt: bool,
) -> None:
    """Train a model. Run the same command again to resume."""
    if adapt:
        others = "preset", "data", "out", "backbone", *_FOR_DESIGNS, *_FOR_MESSAGES, *_FOR_REVIEW
        refuse_options(others, "--adapt")
        _adapt(examples or _ADAPT_EXAMPLES)
        return
    from ccrep_core.training.designs.presets import PRESETS

    summaries = _SHIPPED | {name: one.summary for name, one in PRESETS.items()}
    if preset and preset not in summaries:
        raise click.UsageError(f"There is no preset {preset!r}; --list names them.")
    if listing and preset in PRESETS:
        import msgspec

        for name, value in msgspec.to_builtins(
            design_from(preset, small, backbone, changes)
        ).items():
            click.echo(f"{name:30}{msgspec.json.encode(value).decode()}")
        return
    if listing:
        click.echo("\n".join(f"{name:30}{summary}" for name, summary in summaries.items()))
        return
    if not (preset and data):
        raise click.UsageError("Give a preset with --data, or --list, or --adapt.")
    out = out or Path("models", preset)
    if preset in PRESETS:
        refuse_options(["examples", *_FOR_MESSAGES, *_FOR_REVIEW], preset)
        from ccrep_core.training.designs.data import Data
        from ccrep_core.training.designs.training import train_on

        design = design_from(preset, small, backbone, changes)
        train_on(design, Data(data, where, rows, clones), valid, out)
    else:
        refuse_options(
            [*_FOR_DESIGNS, *(_FOR_MESSAGES if preset == "review" else _FOR_REVIEW)], preset
        )
        if preset == "review" and not patches:
            raise click.UsageError("The review preset needs --patches.")
        from ccrep_core.training.presets import Run, messages_preset, review_preset

        run = Run(data, out, examples, backbone)
        if patches:
            review_preset(run, patches, issues, without)
        else:
            messages_preset(run, start, compiled)
    click.echo(f"Saved in {out.absolute()}")


def _adapt(examples: int) -> None:
    from ccrep_core import service
    from ccrep_core.settings import load_settings, shared_values
    from ccrep_core.training.adapt import adapt

    repository = service.open_repository()
    result = adapt(repository, load_settings(shared_values(repository.work_tree)), examples)
    click.echo(
        f"ROUGE-L on the latest {result.held_out} commits: {result.before:.1f} before,"
        f" {result.after:.1f} tuned."
    )
    click.echo("Kept it for this repository." if result.is_kept else "No gain, so nothing changed.")
