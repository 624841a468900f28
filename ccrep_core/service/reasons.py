"""Says in words what moved a risk. Each reason is a fact about the change, never about a person."""

from collections.abc import Iterator, Mapping

from ccrep_core.settings import Band
from ccrep_core.tasks.review.dossier import Dossier
from ccrep_core.text import code_span

_MOST_REASONS = 4
_LEAST_PUSH = 0.05

_SIZE = ("size", "added", "written", "source_added", "written_in_old_files", "size_percentile")
_PAST_FIXES = (
    *("file_fixes", "file_fixes_in_year", "file_fixes_in_quarter", "file_days_since_fix"),
    *("file_most_fixes", "file_fix_share", "file_share_of_fixes"),
)
_ACTIVITY = ("file_commits", "file_commits_in_year", "file_days_since_change")
_SPREAD = ("files", "folders", "spread", "source_files", "source_hunks")
_LOGIC = ("branches", "branch_share")
_TESTS = ("test_added", "test_share")

# The features behind a fact, whether the fact speaks for more risk, and the fact.
_Fact = tuple[tuple[str, ...], bool, str]


def reasons_for(dossier: Dossier, contributions: Mapping[str, float], band: Band) -> list[str]:
    """Facts whose features pushed the score the way the fact points; the band's own way first.

    A fact that points against the band says so, and never stands alone.
    """
    pushes = []
    for features, raises, fact in _facts(dossier):
        push = sum(contributions.get(name, 0) for name in features)
        if abs(push) >= _LEAST_PUSH and (push > 0) == raises:
            pushes.append((raises == (band == "low"), -abs(push), fact))
    pushes.sort()
    reasons = [fact for is_against, _, fact in pushes if not is_against]
    against = [fact for is_against, _, fact in pushes if is_against]
    if not reasons:
        size = _size(dossier)
        reasons = [size if band == "low" else size.replace(" only ", " ")]
        against = [fact for fact in against if fact != size]
    way = "raises" if band == "low" else "lowers"
    return [*reasons, *(f"{fact}, which {way} the risk" for fact in against)][:_MOST_REASONS]


def _facts(dossier: Dossier) -> Iterator[_Fact]:
    shape, records = dossier.shape, dossier.process.files
    yield _SIZE, shape.written >= 10, _size(dossier)
    if shape.source_hunks >= 5:
        files = _count(shape.source_files, "source file")
        yield _SPREAD, True, f"It edits {shape.source_hunks} places in {files}"
    if shape.branches >= 2:
        yield _LOGIC, True, f"Its new code has about {shape.branches} conditions and loops"
    if shape.concurrency:
        yield ("concurrency",), True, "Its new code mentions locks, threads or async work"
    if shape.error_handling:
        yield ("error_handling",), True, "It adds or changes error handling"
    if shape.written and not shape.test_added:
        yield _TESTS, True, "It adds no lines to tests"
    if not records or not dossier.process.commits:
        return
    # The year is the last one of the history, which for a dormant repository is not this one.
    path, record = max(records.items(), key=lambda item: item[1].fixes_in_year)
    if record.fixes_in_year:
        fixes = _count(record.fixes_in_year, "fix", "fixes")
        yield _PAST_FIXES, True, f"{code_span(path)} needed {fixes} in the last year of history"
    elif len(records) == shape.source_files and any(r.commits for r in records.values()):
        yield (
            _PAST_FIXES,
            False,
            "None of its source files needed a fix in the last year of history",
        )
    path, record = max(records.items(), key=lambda item: item[1].commits_in_year)
    if record.commits_in_year >= 5:
        times = record.commits_in_year
        yield (
            _ACTIVITY,
            True,
            f"{code_span(path)} changed {times} times in the last year of history",
        )


def _size(dossier: Dossier) -> str:
    shape = dossier.shape
    if not shape.source_files:
        return "It changes no source code"
    lines = _count(shape.source_added, "line") if shape.source_added else "no lines"
    few = "only " * (0 < shape.source_added < 10)
    if shape.source_added and not shape.written:
        return f"It adds {lines} to source files, but no new logic"
    return f"It adds {few}{lines} to source files"


def _count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
