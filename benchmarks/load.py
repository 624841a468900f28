"""The inference process under load, idle, and after many requests.

PYTHONPATH=tests python benchmarks/load.py CLONE
"""

import subprocess
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
from support import Repo
from timing import Stopwatch, copy_of, inference_process, latest_commits

from ccrep_core import service
from ccrep_core.history.past import Past
from ccrep_core.inference.client import InferenceClient
from ccrep_core.settings import load_settings
from ccrep_core.tasks.review.dossier import dossier_of

Request = Callable[[], object]

TYPED = ("Q", "Tidy th", "Stop", "Let the")


def throughput(name: str, requests: Sequence[Request]) -> None:
    for clients in (1, 16):
        started = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(lambda request: request(), requests))
        rate = len(requests) / (time.perf_counter() - started)
        print(f"{name}, {clients} at once: {rate:.2f} a second")


def overtaking(repo: Repo, suggester: service.Suggester) -> None:
    watch = Stopwatch()

    def type_keys(name: str) -> None:
        for typed in TYPED * 3:
            time.sleep(0.3)
            with watch(name):
                suggester.suggest(prefix=typed)

    suggester.suggest()
    type_keys("a key, idle")
    with subprocess.Popen(
        ["ccrep", "backtest", "--json"], cwd=repo.path, stdout=subprocess.DEVNULL
    ) as backtest:
        time.sleep(4)
        type_keys("a key, during a backtest")
        assert backtest.poll() is None, "the backtest ended too soon; use a longer history"
        backtest.terminate()
    watch.print()


def idling() -> None:
    time.sleep(2)
    before = sum(inference_process().cpu_times()[:2])
    time.sleep(10)
    print(f"CPU in 10 idle seconds: {sum(inference_process().cpu_times()[:2]) - before:.2f} s")


def soak(suggestions: Sequence[Request], reviews: Sequence[Request], requests: int) -> None:
    """One in fifty is a suggestion."""
    for done in range(requests + 1):
        kind = suggestions if done % 50 == 0 else reviews
        kind[done * 7 // 5 % len(kind)]()
        if done % (requests // 5) == 0:
            print(
                f"after {done:,} requests: {inference_process().memory_info().rss / 1e6:.0f} MB",
                flush=True,
            )


@click.command(help=__doc__)
@click.argument("clone", type=Path)
@click.option("--requests", default=10_000, help="How many to watch the memory over.")
def main(clone: Path, requests: int) -> None:
    with copy_of(clone) as repo:
        repo.ccrep("index")
        sources = [service.commit(repo.open(), sha) for sha in latest_commits(repo, 320)]
        suggesters, client = (
            [*map(service.Suggester, sources[:32])],
            InferenceClient(load_settings()),
        )
        suggestions = [suggester.suggest for suggester in suggesters]
        dossiers = [dossier_of(one.change, one.message, one.author, Past([])) for one in sources]
        reviews = [lambda dossier=dossier: client.assess([dossier]) for dossier in dossiers]
        suggestions[-1]()
        throughput("suggestions", suggestions)
        throughput("reviews", reviews)
        overtaking(repo, suggesters[0])
        idling()
        soak(suggestions, reviews, requests)


if __name__ == "__main__":
    main()
