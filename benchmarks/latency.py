"""Times ccrep through each interface, in a copy of a clone.

    PYTHONPATH=tests python benchmarks/latency.py CLONE

The changes are the clone's latest commits, staged again one at a time.
"""

import asyncio
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np
import psutil
from lsp_support import box_uri, editor_for
from support import Repo

from ccrep_core import service
from ccrep_core.inference.local import stop
from ccrep_core.inference.registry import read_card

TIMES: defaultdict[str, list[float]] = defaultdict(list)
LARGE = "".join(f"def step_{n}(item):\n    return item.size + {n}\n" for n in range(2500))


@contextmanager
def timed(name: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    TIMES[name].append(time.perf_counter() - started)


def run(repo: Repo, name: str, *command: str) -> None:
    with timed(name):
        repo.run(*command, env={"GIT_EDITOR": "true"}).check_returncode()


def stage(repo: Repo, sha: str) -> None:
    repo.git("reset", "-q", "--hard", sha)
    repo.git("reset", "-q", "--soft", "HEAD~")


def time_indexing(repo: Repo, sha: str) -> None:
    stage(repo, sha)
    with timed("git log -p of 5,000 commits"):
        repo.git("log", "-p", "--no-merges", "-5000", f"--output={os.devnull}")
    run(repo, "index them for suggestions", "ccrep", "index", "--messages-only")
    run(repo, "then for reviews", "ccrep", "index")


def time_commands(repo: Repo, shas: list[str]) -> None:
    for sha in shas[:3]:
        stage(repo, sha)
        stop()
        run(repo, "suggest, cold", "ccrep", "suggest")
    for sha in shas[3::3]:
        stage(repo, sha)
        repo.ccrep("index")
        run(repo, "suggest", "ccrep", "suggest")
        run(repo, "review", "ccrep", "review", "--staged")
    for sha in shas[4::3]:  # Other changes: the process remembers the last ones.
        stage(repo, sha)
        with timed("suggest, from Python"):
            service.suggest(service.staged(repo.open()))
    repo.ccrep("hook", "install")
    for sha in shas[5::3]:
        stage(repo, sha)
        run(repo, "git commit with the hook", "git", "commit", "--allow-empty-message")
    for size, text in (("one line", "limit = 3\n"), ("5,000 lines", LARGE)):
        for attempt in range(5):
            repo.git("reset", "-q", "--hard")
            repo.stage({f"steps_{attempt}.py": text})
            run(repo, f"suggest, {size}", "ccrep", "suggest")
            run(repo, f"review, {size}", "ccrep", "review", "--staged")


async def time_editor(repo: Repo, shas: list[str]) -> None:
    async with editor_for(repo.path) as editor:
        for sha in shas:
            stage(repo, sha)
            await asyncio.sleep(2.5)  # The time it takes to reach the message box.
            with timed("editor: open the box after staging"):
                editor.open(box_uri(repo.path))
                await editor.ghost_text(0)
            for typed in ("Q", "Tidy th"):
                with timed("editor: a key that leaves the suggestion"):
                    editor.type(typed)
                    await editor.ghost_text(len(typed))
        for sha in shas:
            stage(repo, sha + "~")
            with timed("editor: a fresh suggestion"):
                editor.open(box_uri(repo.path))
                await editor.ghost_text(0)
            await asyncio.sleep(1)


@click.command(help=__doc__)
@click.argument("clone", type=Path)
@click.option("--changes", default=15, help="How many to time each interface on.")
def main(clone: Path, changes: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Repo(Path(folder)).git("clone", "--quiet", clone.absolute(), "copy")
        repo = Repo(Path(folder) / "copy")
        repo.git("config", "user.name", "Benchmark")
        repo.git("config", "user.email", "benchmark@example.com")
        repo.ccrep("doctor", "--fix").check_returncode()
        shas = repo.git("rev-list", "--first-parent", f"-{3 + 5 * changes}", "HEAD").split()
        time_indexing(repo, shas[0])
        time_commands(repo, shas[: 3 + 3 * changes])
        asyncio.run(time_editor(repo, shas[3 + 3 * changes :: 2]))
    print(f"{'seconds':42} median    95%  runs")
    for name, times in TIMES.items():
        print(f"{name:42} {np.median(times):6.3f} {np.percentile(times, 95):6.3f} {len(times):5}")
    card = read_card()
    assert card is not None
    print(f"inference process: {psutil.Process(card.pid).memory_info().rss / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
