"""Process features: the track record of the files, the author and the repository.

Ages count back from the newest ancestor, not from the clock, so the answer never drifts.
"""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from ccrep_core.change.model import Change
from ccrep_core.change.roles import Role
from ccrep_core.history.entry import author_key, folder_of
from ccrep_core.history.past import Past, keys

DAY = 86_400

_MAX_FILES = 100
_NEVER = 10_000.0  # The age in days of what has not happened.


class FileRecord(Struct, frozen=True):
    commits: int = 0
    fixes: int = 0
    commits_in_year: int = 0
    fixes_in_year: int = 0
    fixes_in_quarter: int = 0
    days_since_change: float = _NEVER
    days_since_fix: float = _NEVER
    authors: int = 0
    own_commits: int = 0
    folder_commits_in_year: int = 0
    folder_fixes_in_year: int = 0


class Process(Struct, frozen=True):
    """`files` has the source files of the change, by path."""

    commits: int
    commits_in_year: int
    fixes_in_year: int
    recent_fix_share: float
    size_percentile: float
    own_share: float
    own_recent_share: float
    own_recent_fix_share: float
    files: Mapping[str, FileRecord]


def track_record(change: Change, author: str, past: Past) -> Process:
    time, is_fix = past.column("time"), past.column("is_fix") > 0
    days = (time[:1].sum() - time).clip(min=0) / DAY
    in_year, is_own = days < 365, past.column("author") == author_key(author)
    sources = [file for file in change.by_importance() if file.role == Role.SOURCE][:_MAX_FILES]
    paths = [file.old_path or file.path for file in sources]
    places = list(dict.fromkeys([*paths, *map(folder_of, paths)]))
    commits, touched = past.bags("places").find(keys(places))

    def record(path: str) -> FileRecord:
        on_file = commits[touched == places.index(path)]
        in_folder = commits[(touched == places.index(folder_of(path))) & in_year[commits]]
        fix_days = days[on_file[is_fix[on_file]]]
        return FileRecord(
            commits=len(on_file),
            fixes=len(fix_days),
            commits_in_year=int(in_year[on_file].sum()),
            fixes_in_year=int((fix_days < 365).sum()),
            fixes_in_quarter=int((fix_days < 91).sum()),
            days_since_change=float(days[on_file].min(initial=_NEVER)),
            days_since_fix=float(fix_days.min(initial=_NEVER)),
            authors=len(set(past.column("author")[on_file].tolist())),
            own_commits=int(is_own[on_file].sum()),
            folder_commits_in_year=len(in_folder),
            folder_fixes_in_year=int(is_fix[in_folder].sum()),
        )

    def share(flags: np.ndarray) -> float:
        return float(flags.sum() / max(len(flags), 1))

    return Process(
        commits=len(past),
        commits_in_year=int(in_year.sum()),
        fixes_in_year=int((in_year & is_fix).sum()),
        recent_fix_share=share(is_fix[:300]),
        size_percentile=share(past.column("added")[:1000] < change.added),
        own_share=share(is_own),
        own_recent_share=share(is_own[:100]),
        own_recent_fix_share=share(is_fix[is_own][:30]),
        files={file.path: record(path) for file, path in zip(sources, paths, strict=True)},
    )
