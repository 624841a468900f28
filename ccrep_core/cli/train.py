"""`ccrep train`"""

from pathlib import Path

import click

_folder = click.Path(exists=True, file_okay=False, path_type=Path)
_file = click.Path(exists=True, dir_okay=False, path_type=Path)
_ADAPT_EXAMPLES = 1500


@click.command("train")
@click.argument("preset", required=False, type=click.Choice(["messages", "review"]))
@click.option("--data", type=_folder, help="The output of `ccrep mine`. Checkpoints go there too.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="The model's folder.")
@click.option("--examples", type=click.IntRange(1), help="How many to learn from, in all.")
@click.option("--backbone", help="A Hugging Face id or a folder, instead of the shipped model's.")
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
    data: Path | None,
    out: Path | None,
    examples: int | None,
    backbone: str | None,
    start: Path | None,
    compiled: bool,
    patches: Path | None,
    issues: Path | None,
    without: tuple[str, ...],
    adapt: bool,
) -> None:
    """Train a model. Run the same command again to resume."""
    if adapt:
        if preset or data or out:
            raise click.UsageError("--adapt takes no preset, --data or --out.")
        _adapt(examples or _ADAPT_EXAMPLES)
        return
    if not (preset and data and out):
        raise click.UsageError("Give a preset with --data and --out, or --adapt.")
    if preset == "review" and not patches:
        raise click.UsageError("The review preset needs --patches.")
    from ccrep_core.training.presets import Run, messages_preset, review_preset

    run = Run(data, out, examples, backbone)
    if patches and preset == "review":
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
