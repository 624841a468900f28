"""Times every interface on a one-line change, usual ones and a 5,000-line one.

    PYTHONPATH=tests python benchmarks/interfaces.py CLONE

The usual changes are the clone's latest commits, staged again. No change is timed twice.
"""

import asyncio
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import click
from lsp_support import box_uri, editor_for
from support import Repo
from timing import Stopwatch, copy_of, generated_code, inference_process, latest_commits, stage

from ccrep_core import service

SIZES = {"one line": 1, "usual": None, "5,000 lines": 5000}


class Changes:
    def __init__(self, repo: Repo, runs: int) -> None:
        self._repo, self._runs, self._seeds = repo, runs, count()
        self._head, self._shas = repo.git("rev-parse", "HEAD"), iter(latest_commits(repo, 9 * runs))

    def __iter__(self) -> Iterator[str]:
        """Stages one after the other, and gives its size."""
        for size, lines in SIZES.items():
            for _ in range(self._runs):
                if lines:
                    self.reset()
                    seed = next(self._seeds)
                    self._repo.stage({f"steps_{seed}.py": generated_code(lines, seed)})
                else:
                    stage(self._repo, next(self._shas))
                service.index(self._repo.open())
                yield size

    def reset(self) -> None:
        self._repo.git("reset", "-q", "--hard", self._head)


def time_commands(repo: Repo, changes: Changes, watch: Stopwatch) -> None:
    for size in changes:
        watch.run(f"suggest, {size}", repo, "ccrep", "suggest")
        watch.run(f"review, {size}", repo, "ccrep", "review", "--staged")
    for size in changes:
        with watch(f"Python suggest, {size}"):
            service.suggest(source := service.staged(repo.open()))
        with watch(f"Python review, {size}"):
            service.review(service.staged(repo.open()))
        with watch(f"Python embed, {size}"):
            service.embed([source])
    repo.ccrep("hook", "install")
    for size in changes:
        watch.run(f"git commit with the hook, {size}", repo, "git", "commit", "--allow-empty")
        watch.run(f"the App's preview, {size}", repo, "ccrep-github", "preview", "HEAD~..HEAD")


async def time_editor(repo: Repo, changes: Changes, watch: Stopwatch) -> None:
    async with editor_for(repo.path) as editor:
        for size in changes:
            with watch(f"editor, opened at once, {size}"):
                editor.open(box_uri(repo.path))
                await editor.ghost_text(0)
            await asyncio.sleep(1)
            for typed in ("Q", "Tidy th"):
                with watch(f"editor, a key off the suggestion, {size}"):
                    editor.type(typed)
                    await editor.ghost_text(len(typed))


def time_long_jobs(repo: Repo, watch: Stopwatch) -> None:
    rows, model = repo.path.parent / "rows", repo.path.parent / "model"
    watch.run("backtest of 500 commits", repo, "ccrep", "backtest", "--commits=500", "--json")
    watch.run("mine", repo, "ccrep", "mine", ".", f"--out={rows}")
    data = f"--data={rows}", "--rows=500"
    small = "--small", "--backbone=answerdotai/ModernBERT-base"
    train = "ccrep", "train", "messages-lstm-token", *data, *small, "--set=epochs=1"
    watch.run("train, 500 rows, one pass", repo, *train, f"--out={model}")
    watch.run("evaluate, 500 rows", repo, "ccrep", "evaluate", model, *data, "--split=train")


@click.command(help=__doc__)
@click.argument("clone", type=Path)
@click.option("--runs", default=6, help="How many changes of each size for each interface.")
def main(clone: Path, runs: int) -> None:
    watch = Stopwatch()
    with copy_of(clone) as repo:
        watch.run("index for suggestions", repo, "ccrep", "index", "--messages-only")
        watch.run("then for reviews", repo, "ccrep", "index")
        repo.ccrep("suggest", "--commit=HEAD")
        changes = Changes(repo, runs)
        time_commands(repo, changes, watch)
        asyncio.run(time_editor(repo, changes, watch))
        changes.reset()
        time_long_jobs(repo, watch)
    watch.print()
    print(f"inference process: {inference_process().memory_info().rss / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
