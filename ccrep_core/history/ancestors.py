"""The commits that a change can see."""

from ccrep_core.change.git import Repository
from ccrep_core.history.cache import CommitCache

_ANCHOR_EVERY = 32
_LONGEST_LINE = 128


def is_anchor(sha: str) -> bool:
    """Work done at such a commit serves those after it, and its id alone decides that it is one."""
    return int(sha[:4], 16) % _ANCHOR_EVERY == 0


def window(repository: Repository, base: str, size: int) -> list[str]:
    """`base` and its ancestors, newest first, without merges.

    Git is slow to list thousands. So it lists only the straight line down to a merge or an anchor,
    and what lies below that is kept from the last time.
    """
    line = []
    for row in _rev_list(repository, base, _LONGEST_LINE, "--parents"):
        foot, *parents = row.split()
        if len(parents) != 1 or is_anchor(foot):
            break
        line.append(foot)
        (foot,) = parents
    unknown = repository.shallow_commits()
    listed = line + _below(repository, foot, size, unknown)
    return [sha for sha in listed[:size] if sha not in unknown]


def _below(repository: Repository, foot: str, size: int, unknown: set[str]) -> list[str]:
    cache = CommitCache(repository, "window-1", tuple[str, list[bytes]])
    wanted = repr([foot, size, sorted(unknown)])
    asked, ids = cache.get(["last"]).get("last", ("", []))
    if asked == wanted:
        return [*map(bytes.hex, ids)]
    shas = _rev_list(repository, foot, size, "--no-merges")
    cache.put({"last": (wanted, [*map(bytes.fromhex, shas)])})
    return shas


def _rev_list(repository: Repository, tip: str, most: int, option: str) -> list[str]:
    return repository.text("rev-list", option, f"--max-count={most}", tip, "--").splitlines()
