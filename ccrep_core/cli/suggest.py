"""`ccrep suggest`"""

import click

from ccrep_core.cli.options import at_most_one, commit_option, diff_option, read_patch, valid_text
from ccrep_core.cli.output import json_option, print_json
from ccrep_core.limits import MAX_SUGGESTIONS


@click.command("suggest")
@click.option("-n", "count", type=click.IntRange(1, MAX_SUGGESTIONS), default=1, help="How many.")
@click.option("--prefix", default="", callback=valid_text, help="Continue this text.")
@click.option("--body", is_flag=True, help="Add a list of what changed in each area.")
@click.option("--amend", is_flag=True, help="Read what `git commit --amend` would commit.")
@commit_option
@diff_option
@json_option
def command(
    count: int,
    prefix: str,
    body: bool,
    amend: bool,
    commit: str | None,
    diff: str | None,
    as_json: bool,
) -> None:
    """Suggest a commit message for the staged change."""
    at_most_one({"--amend": amend, "--commit": commit, "--diff": diff})
    from ccrep_core import service

    if diff is not None:
        source = read_patch(diff)
    elif commit is not None:
        source = service.commit(service.open_repository(), commit)
    else:
        source = (service.amended if amend else service.staged)(service.open_repository())
    result = service.suggest(source, count=count, prefix=prefix, body=body)
    if as_json:
        print_json(result)
    else:
        separator = "\n\n" if result.suggestions[0].body else "\n"
        click.echo(separator.join(suggestion.message for suggestion in result.suggestions))
