"""Results go to standard output, progress to standard error."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def print_json(result: object) -> None:
    import msgspec

    click.echo(json.dumps(msgspec.to_builtins(result), indent=2))


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each stage, on a terminal only."""
    from tqdm import tqdm

    bars: dict[tuple[str, int], Any] = {}

    def report(stage: str, done: int, total: int) -> None:
        if (stage, total) not in bars:
            for finished in bars.values():
                finished.close()
            bars[stage, total] = tqdm(desc=stage, total=total, unit=" commits", disable=None)
        bars[stage, total].update(done - bars[stage, total].n)

    try:
        yield report
    finally:
        for bar in bars.values():
            bar.close()
