"""`ccrep review`"""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from ccrep_core.cli.options import at_most_one, commit_option, diff_option, read_patch, valid_text
from ccrep_core.cli.output import json_option, print_json
from ccrep_core.text import printable

if TYPE_CHECKING:
    from ccrep_core.service import Review

_COLOURS = {"low": "green", "medium": "yellow", "high": "red"}
_HOTSPOTS_SHOWN = 3


@click.command("review")
@click.argument("revisions", metavar="[BASE..HEAD]", required=False)
@click.option("--staged", is_flag=True, help="Read the staged change.")
@commit_option
@diff_option
@click.option("--message", callback=valid_text, help="What the change is meant to do.")
@click.option(
    "--fail-above", metavar="P", type=click.FloatRange(0, 1), help="Exit 3 above this defect risk."
)
@json_option
def command(
    revisions: str | None,
    staged: bool,
    commit: str | None,
    diff: str | None,
    message: str | None,
    fail_above: float | None,
    as_json: bool,
) -> None:
    """Give a change's defect risk and patch correctness.

    By default: this branch against the default branch, else the staged change, else the last
    commit.
    """
    at_most_one({"BASE..HEAD": revisions, "--staged": staged, "--commit": commit, "--diff": diff})
    if revisions is not None and ".." not in revisions:
        raise click.UsageError(f"Give a range, such as {revisions}..HEAD, or use --commit.")
    from ccrep_core import service

    if diff is not None:
        source = read_patch(diff)
    elif commit is not None:
        source = service.commit(service.open_repository(), commit)
    elif revisions is not None:
        source = service.commit_range(service.open_repository(), revisions)
    else:
        source = (service.staged if staged else service.current_work)(service.open_repository())
    result = service.review(source, message=message)
    if as_json:
        print_json(result)
    else:
        click.echo("\n".join(_report(result)))
    if fail_above is not None and result.defect_risk.probability > fail_above:
        click.echo(f"ccrep: the defect risk is above {fail_above:g}", err=True)
        sys.exit(3)


def _report(review: "Review") -> Iterator[str]:
    from ccrep_core.service.wording import correctness_meaning, lines_of, percent, risk_meaning

    risk, correctness, files = review.defect_risk, review.patch_correctness, review.files
    added, removed = sum(f.added or 0 for f in files), sum(f.removed or 0 for f in files)
    size = f"{len(files)} file{'s' * (len(files) > 1)}, +{added} -{removed}"
    yield f"Reviewed {printable(review.reviewed)}: {size}\n"
    band = click.style(f"{risk.band} ({percent(risk.probability)})", _COLOURS[risk.band], bold=True)
    yield f"Defect risk: {band}"
    yield from (f"  {sentence}" for sentence in risk_meaning(risk))
    yield from (f"  - {printable(reason)}" for reason in risk.reasons)
    if correctness.probability is None:
        yield f"\nPatch correctness: not scored, as {correctness.reason}"
    else:
        yield f"\nPatch correctness: {click.style(percent(correctness.probability), bold=True)}"
        yield from (f"  {sentence}" for sentence in correctness_meaning(correctness))
    if risk.hotspots:
        yield "\nRead first:"
        for spot in risk.hotspots[:_HOTSPOTS_SHOWN]:
            yield f"  {printable(spot.path)}:{lines_of(spot)}"
    if review.history == "partial":
        yield "\nHistory is still being indexed, so these may shift. `ccrep index` waits for it."
