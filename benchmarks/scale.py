"""Time and memory as a diff or a history grows, and past the limits. All of it is generated.

PYTHONPATH=tests python benchmarks/scale.py
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from support import Repo
from timing import Stopwatch, generated_code

from ccrep_core.limits import MAX_DIFF_BYTES, MAX_FILES

CAPPED = "timeout", "60", "prlimit", f"--data={3 << 30}"  # Every command runs under these.


def patch_of(files: int, text: str) -> str:
    body = "".join(f"+{line}\n" for line in text.splitlines())
    hunk = f"@@ -0,0 +1,{body.count(chr(10))} @@\n{body}"
    return "".join(f"--- /dev/null\n+++ b/part_{n // 500}/{n}.py\n{hunk}" for n in range(files))


def patches() -> Iterator[tuple[str, str, int]]:
    """With the exit status that each should give."""
    for lines in (100, 1000, 100_000, 1_000_000):
        yield f"{lines:,} lines", patch_of(1 + lines // 1000, generated_code(min(lines, 1000))), 0
    for files in (10_000, 100_000):
        yield f"{files:,} files", patch_of(files, "size = 1"), 0
    yield "one line of 100 MB", patch_of(1, "x = 1;" * 17_000_000), 0
    yield "too many files", patch_of(MAX_FILES + 1, "size = 1"), 1
    yield "too large", patch_of(1, "x" * MAX_DIFF_BYTES), 1


def main() -> None:
    watch = Stopwatch()
    with tempfile.TemporaryDirectory() as scratch:
        outside = Repo(Path(scratch))
        outside.ccrep(
            "suggest", "--diff=-", stdin=patch_of(1, "size = 1").encode()
        ).check_returncode()
        for name, patch, status in patches():
            outside.write({"a.patch": patch})
            for command in ("suggest", "review"):
                arguments = *CAPPED, "ccrep", command, "--diff=a.patch"
                watch.run(f"{command}, {name}", outside, *arguments, status=status)
        for commits in (500, 5000, 50_000):
            repo = Repo.create(outside.path / str(commits), "--initial-branch=main")
            repo.import_history(
                (f"Change step {n}", {f"part_{n % 400}.py": generated_code(10, n)}, n / 20)
                for n in range(commits)
            )
            watch.run(f"index, {commits:,} commits", repo, *CAPPED, "ccrep", "index")
            repo.stage({"part_1.py": generated_code(12)})
            for command in ("suggest", "review"):
                watch.run(f"{command}, {commits:,} commits", repo, *CAPPED, "ccrep", command)
    watch.print()


if __name__ == "__main__":
    main()
