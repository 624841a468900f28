"""The repositories to mine, from folders or from a list."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ccrep_core.change.git import Repository
from ccrep_core.errors import CcrepError
from ccrep_core.text import decode_lines

# One training repository in this many is set aside, to choose settings and to calibrate on.
_HOLD_OUT_EVERY = 7


@dataclass(frozen=True)
class Project:
    """`split` is `train`, `valid` (set aside) or `dev` (for measuring only)."""

    name: str
    folder: Path
    head: str
    split: str

    def open(self) -> Repository:
        if not self.folder.is_dir():
            raise CcrepError(f"there is no clone of {self.name} at {self.folder}; see --clones")
        return Repository.open(self.folder)


def list_projects(sources: Sequence[Path], clones: str) -> list[Project]:
    """A source is a clone, or a table with the columns `repository`, `split` and `head`."""
    projects = []
    trained = 0
    for name, folder, head, split in (row for source in sources for row in _rows(source, clones)):
        trained += split == "train"
        held_out = split == "train" and trained % _HOLD_OUT_EVERY == 0
        projects.append(Project(name, folder, head, "valid" if held_out else split))
    return projects


def clone_folder(clones: str, repository: str) -> Path:
    owner, _, name = repository.partition("/")
    return Path(clones.replace("{owner}", owner).replace("{name}", name))


def read_table(path: Path, columns: Sequence[str]) -> list[list[str]]:
    """The named columns of a tab-separated file with a header."""
    lines = enumerate(csv.reader(decode_lines(path.read_bytes()), delimiter="\t"), 1)
    rows = [(n, [cell.strip() for cell in row]) for n, row in lines if "".join(row).strip()]
    header = [name.lower() for name in rows[0][1]] if rows else []
    if missing := [name for name in columns if name not in header]:
        raise CcrepError(f"{path} has no column {missing[0]!r}; it needs tabs between columns")
    if len(rows) < 2:
        raise CcrepError(f"{path} lists nothing below its header")
    places = [header.index(name) for name in columns]
    for number, row in rows[1:]:
        if len(row) <= max(places) or not all(row[place] for place in places):
            raise CcrepError(f"line {number} of {path} lacks one of {', '.join(columns)}")
    return [[row[place] for place in places] for _, row in rows[1:]]


def _rows(source: Path, clones: str) -> Iterator[tuple[str, Path, str, str]]:
    if source.is_dir():
        yield "/".join(source.resolve().parts[-2:]), source, "HEAD", "train"
        return
    for name, split, head in read_table(source, ["repository", "split", "head"]):
        if split.lower() not in ("train", "valid", "dev"):
            raise CcrepError(f"{source} puts {name} in {split!r}; use train, valid or dev")
        yield name, clone_folder(clones, name), head, split.lower()
