"""Real repositories for tests."""

import json
import os
import re
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from ccrep_core import service
from ccrep_core.change.patch import parse_patch

DAY = 86_400
START = 1_600_000_000
# Which subject is drawn differs between CPUs, but any for FIXED_POOL has to match this.
ON_TOPIC = re.compile("idle|connection|pool", re.IGNORECASE)

POOL = """\
import socket


class ConnectionPool:
    def __init__(self, size):
        self.size = size
        self.idle = []

    def acquire(self, host):
        connection = socket.create_connection(host)
        return connection
"""
FIXED_POOL = (
    POOL
    + '''
    def close_idle_connections(self):
        """Close every idle connection, so that sockets do not leak."""
        for connection in self.idle:
            connection.close()
        self.idle.clear()
'''
)


@dataclass
class Repo:
    path: Path

    @classmethod
    def create(cls, path, *options):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q", *options)
        return repo

    def run(self, *command, env=None, stdin=None, cwd="."):
        return subprocess.run(
            [str(part) for part in command],
            cwd=self.path / cwd,
            env=os.environ | (env or {}),
            input=stdin,
            capture_output=True,
            timeout=600,
        )

    def git_bytes(self, *arguments, **options):
        done = self.run("git", *arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def git(self, *arguments, **options):
        return self.git_bytes(*arguments, **options).decode(errors="replace").strip()

    def write(self, files):
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def stage(self, files):
        self.write(files)
        self.git("add", "-A")

    def commit(self, message, files=None, day=None):
        self.stage(files or {})
        date = {} if day is None else {"GIT_COMMITTER_DATE": f"{START + day * DAY} +0000"}
        self.git("commit", "-q", "--allow-empty", "-m", message, env=date)
        return self.git("rev-parse", "HEAD")

    def import_history(self, commits):
        """Quickly, from (message, files, day)."""
        parts = []
        for message, files, day in commits:
            parts.append("commit refs/heads/main")
            parts.append(f"committer Test <t@example.com> {START + day * DAY:.0f} +0000")
            parts.append(f"data {len(message)}\n{message}")
            parts += [f"M 100644 inline {n}\ndata {len(text)}\n{text}" for n, text in files.items()]
        self.git("fast-import", "--quiet", stdin="\n".join([*parts, ""]).encode())
        self.git("reset", "-q", "--hard")

    def with_project(self, label="", capital=True):
        for subject, files in [
            ("add the connection pool", {"src/pool.py": POOL}),
            ("describe the project in the readme", {"README.md": "# Pool\n"}),
            ("add a retry helper", {"src/retry.py": "def retry(call):\n    return call()\n"}),
            ("test the retry helper", {"tests/test_retry.py": "def test_retry():\n    pass\n"}),
        ]:
            self.commit(label + (subject.capitalize() if capital else subject), files)
        self.stage({"src/pool.py": FIXED_POOL})
        return self

    def clone(self, path, *options):
        self.git("clone", "-q", *options, self.path.as_uri(), path)
        return Repo(path)

    def open(self):
        return service.open_repository(self.path)

    def ccrep(self, *arguments, **options):
        return self.run("ccrep", *arguments, **options)

    def json(self, *arguments, **options):
        done = self.ccrep(*arguments, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def subject(self, *arguments, **options):
        return self.json("suggest", *arguments, **options)["suggestions"][0]["subject"]


def busy_history(commits, seed=0):
    """A commit a day, each adding a function. A large one is soon fixed."""
    for day in range(commits):
        size = 30 if day % 6 == 0 else 2
        lines = [f"    total_{seed}_{day} += step({day}, {n})" for n in range(size)]
        code = "\n".join([f"def part_{day}():", *lines, ""])
        yield f"Add part {day} of module {seed}", {f"src/part_{day}.py": code}, day
        if size == 30:
            fixed = code.replace(f"step({day}, 3)", f"step({day}, 3) - 1")
            yield f"Fix an off-by-one in part {day}", {f"src/part_{day}.py": fixed}, day + 0.5
        if day % 18 == 0:
            again = code.replace(f"step({day}, 3)", f"step({day}, 3) - 2")
            yield f"Fix the bound of part {day}", {f"src/part_{day}.py": again}, day + 0.7


def change_of(path, *lines, heading=""):
    """A one-hunk change, from lines with their signs."""
    old, new = (sum(line[0] != sign for line in lines) for sign in "+-")
    header = f"--- a/{path}\n+++ b/{path}\n@@ -1,{old} +1,{new} @@ {heading}\n"
    return parse_patch(header + "\n".join(lines))


def summary(change):
    return [(f.path, f.old_path, f.status, f.added, f.removed) for f in change.files]


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]
