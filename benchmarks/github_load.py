"""The GitHub App under load and faults, against the tests' stand-in for GitHub.

    PYTHONPATH=tests python benchmarks/github_load.py CLONE [--postgres]

Pull requests are runs of one to three of the clone's latest commits. First some are opened one at
a time. Then 100 get 1,000 deliveries, while 5% of API calls fail and three processes are killed.
With --postgres, a second worker process shares the queue, on a server that this script starts.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click
import numpy as np
from stand_in.app import AppProcess
from stand_in.github import Fault, GitHub, PullRequest
from support import Repo, eventually, free_port

IDLE_PULLS, PULLS, DELIVERIES_A_PULL, KILLS = 20, 100, 10, 3
FAILING = 0.05
DELIVERIES_A_SECOND = 25


@contextmanager
def postgres() -> Iterator[str]:
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(*command: object) -> None:
            arguments = [*map(str, command), "-D", folder]
            subprocess.run(arguments, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        control = Path(initdb).with_name("pg_ctl")
        run(initdb, "--auth=trust", "--username=ccrep")
        run(control, "start", "-o", f"-p {port} -k {folder}")
        try:
            yield f"postgresql://ccrep@127.0.0.1:{port}/queue"
        finally:
            run(control, "stop", "--mode=immediate")


def open_pulls(github: GitHub, repo: Repo, count: int) -> list[tuple[PullRequest, list[str]]]:
    """Each with the heads that will be pushed to it. All start from the tip's ancestors."""
    name, pulls = github.host(repo.path), []
    line = repo.git("rev-list", "--first-parent", "--reverse", f"-{2 * count + 3}", "HEAD").split()
    for place in range(count):
        base, *heads = line[2 * place : 2 * place + 2 + place % 3]
        repo.git("branch", f"base-{place}", base)
        title = repo.git("log", "-1", "--format=%s", heads[0])
        pulls.append((github.open_pull(name, heads[0], base=f"base-{place}", title=title), heads))
    return pulls


def is_current(github: GitHub, pull: PullRequest) -> bool:
    bodies = [comment["body"] for comment in pull.ours]
    return (
        len(bodies) == 1
        and f"Scored at {pull.head}" in bodies[0]
        and bool(github.runs_on(pull.head))
    )


def seconds_to_comment(github: GitHub, app: AppProcess, pull: PullRequest) -> float:
    started = time.monotonic()
    github.notify(pull)
    eventually(lambda: pull.ours, 600)
    seconds = time.monotonic() - started
    app.settle()
    return seconds


def storm(
    github: GitHub, apps: list[AppProcess], pulls: list[tuple[PullRequest, list[str]]]
) -> None:
    chance = random.Random(0)
    github.on_call = lambda _: chance.random() < FAILING and Fault("", after=chance.random() < 0.5)
    turns = chance.sample(pulls * DELIVERIES_A_PULL, len(pulls) * DELIVERIES_A_PULL)
    kills = {len(turns) * (n + 1) // (KILLS + 1): apps[n % len(apps)] for n in range(KILLS)}
    with ThreadPoolExecutor(16) as senders, ThreadPoolExecutor(1) as operator:
        for place, (pull, heads) in enumerate(turns):
            if (head := chance.choice(heads)) != pull.head:  # Backwards, it is a force-push.
                github.push(pull, head)
            senders.submit(github.notify, pull, "synchronize")
            if app := kills.get(place):
                operator.submit(lambda app=app: (app.kill(), app.start()))
            time.sleep(1 / DELIVERIES_A_SECOND)


def unanswered(github: GitHub) -> set[str]:
    attempts = [delivery for delivery, _ in github.deliveries]
    return {d["guid"] for d in attempts} - {d["guid"] for d in attempts if d["status_code"] == 202}


@click.command(help=__doc__)
@click.argument("clone", type=Path)
@click.option("--postgres", "on_postgres", is_flag=True)
def main(clone: Path, on_postgres: bool) -> None:
    with ExitStack() as stack:
        folder, github = Path(stack.enter_context(tempfile.TemporaryDirectory())), GitHub()
        Repo(folder).git("clone", "--quiet", "--bare", clone.absolute(), "hosted")
        pulls = open_pulls(github, Repo(folder / "hosted"), 1 + IDLE_PULLS + PULLS)
        database = (
            {"CCREP_GITHUB_DATABASE_URL": stack.enter_context(postgres())} if on_postgres else {}
        )
        commands = ["serve", "worker"] if on_postgres else ["serve"]
        apps = [AppProcess(github, folder / name, name, **database).start() for name in commands]
        for app in apps:
            stack.callback(app.stop)

        first, *idle = (seconds_to_comment(github, apps[0], p) for p, _ in pulls[: 1 + IDLE_PULLS])
        print(f"First pull request, with cloning and indexing: {first:.1f} s")
        print(
            f"Delivery to comment when idle: median {np.median(idle):.2f} s, most {max(idle):.2f} s"
        )

        github.deliveries.clear()
        started = time.monotonic()
        storm(github, apps, pulls[-PULLS:])
        eventually(lambda: not unanswered(github), 300)
        apps[0].settle(1800)
        minutes = (time.monotonic() - started) / 60
    answers = [1000 * d["duration"] for d, _ in github.deliveries if d["status_code"] == 202]
    median, slow = np.percentile(answers, [50, 95])
    missed = sum(delivery["status_code"] != 202 for delivery, _ in github.deliveries)
    current = sum(is_current(github, pull) for pull, _ in pulls[-PULLS:])
    print(f"Acknowledged: median {median:.0f} ms, 95% within {slow:.0f} ms")
    print(f"Sent while it was down, and all fetched again: {missed}")
    print(f"With exactly one comment, on the newest head: {current} of {PULLS}")
    print(
        f"Pull requests a minute: {PULLS / minutes:.0f}; API violations: {len(github.violations)}"
    )
    sys.exit(current != PULLS or bool(github.violations))


if __name__ == "__main__":
    main()
