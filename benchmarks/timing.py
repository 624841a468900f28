"""What the speed benchmarks share: a stopwatch, and a scratch copy of a clone."""

import os
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from support import Repo

from ccrep_core.inference.registry import read_card


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: defaultdict[str, list[float]] = defaultdict(list)
        self.megabytes: defaultdict[str, float] = defaultdict(float)

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[name].append(time.perf_counter() - started)

    def run(self, name: str, repo: Repo, *command: object, status: int = 0) -> None:
        """From start to exit. The peak memory is its own or a child's, such as git's."""
        options = {"cwd": repo.path, "env": os.environ | {"GIT_EDITOR": "true"}}
        with tempfile.NamedTemporaryFile("r") as peak, self(name):
            measured = [
                "time",
                "--quiet",
                "--format=%M",
                f"--output={peak.name}",
                *map(str, command),
            ]
            done = subprocess.run(measured, capture_output=True, **options)
            self.megabytes[name] = max(self.megabytes[name], int(peak.read()) / 1000)
        assert done.returncode == status, done.stderr.decode()[-2000:]

    def median(self, name: str) -> float:
        return float(np.median(self.seconds[name]))

    def print(self) -> None:
        print(f"{'':52} median s   95% s  peak MB  runs")
        for name, times in self.seconds.items():
            peak = f"{self.megabytes[name]:.0f}" if name in self.megabytes else ""
            middle, high = np.percentile(times, [50, 95])
            print(f"{name:52} {middle:8.3f} {high:7.3f} {peak:>8} {len(times):5}", flush=True)


@contextmanager
def copy_of(clone: Path) -> Iterator[Repo]:
    with tempfile.TemporaryDirectory() as folder:
        Repo(Path(folder)).git("clone", "--quiet", "--shared", clone.absolute(), "copy")
        repo = Repo(Path(folder) / "copy")
        repo.git("config", "user.name", "Benchmark")
        repo.git("config", "user.email", "benchmark@example.com")
        repo.ccrep("doctor", "--fix").check_returncode()
        yield repo


def latest_commits(repo: Repo, count: int) -> list[str]:
    return repo.git("rev-list", "--no-merges", f"-{count}", "HEAD").split()


def stage(repo: Repo, sha: str) -> None:
    """Puts the commit's change back in the index."""
    repo.git("reset", "-q", "--hard", sha)
    repo.git("reset", "-q", "--soft", "HEAD~")


def generated_code(lines: int, seed: int = 0) -> str:
    text = "".join(
        f"def step_{seed}_{n}(item):\n    return item.size + {n}\n" for n in range(lines)
    )
    return "".join(text.splitlines(keepends=True)[:lines])


def inference_process() -> psutil.Process:
    card = read_card()
    assert card is not None
    return psutil.Process(card.pid)
