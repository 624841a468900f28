"""Scores a pull request in a clone. The App and `preview` share this."""

from contextlib import suppress
from dataclasses import dataclass, field

from ccrep_core import service
from ccrep_core.change.sources import EmptyChangeError
from ccrep_core.settings import (
    MAX_FILE_BYTES,
    REPOSITORY_FILE,
    RepositorySettings,
    Settings,
    load_settings,
    parse_values,
)

_MOST_COMMITS = 10


@dataclass(frozen=True)
class Rules:
    """The base branch's settings, or the defaults and the `mistake` that kept them from use."""

    settings: Settings
    mistake: str | None = None
    is_gate: bool = False  # The repository sets a threshold, or seems to mean to.


@dataclass(frozen=True)
class CommitReview:
    sha: str
    subject: str
    review: service.Review


@dataclass(frozen=True)
class Report:
    """Without a `review`, `cause` says why. `has_failed` tells a failure from nothing to score."""

    head: str
    rules: Rules
    review: service.Review | None = None
    commits: list[CommitReview] = field(default_factory=list)
    total_commits: int = 0
    cause: str = ""
    has_failed: bool = False


def rules_at(repository: service.Repository, base: str) -> Rules:
    """Never from the pull request itself, which could otherwise lift its own threshold."""
    data = repository.read_file(base, REPOSITORY_FILE, MAX_FILE_BYTES + 1)
    try:
        settings = load_settings(parse_values(data, REPOSITORY_FILE, RepositorySettings))
    except service.CcrepError as error:
        return Rules(load_settings(), str(error), b"fail_above" in data.lower())
    return Rules(settings, None, settings.fail_above is not None)


def score(
    repository: service.Repository, base: str, head: str, description: str | None, rules: Rules
) -> Report:
    try:
        source = service.commit_range(repository, f"{base}..{head}")
        review = service.review(source, message=description, settings=rules.settings, wait=True)
    except EmptyChangeError as error:
        return Report(head, rules, cause=str(error).partition(";")[0])
    latest = repository.text(
        "rev-list", "--no-merges", "--reverse", f"-{_MOST_COMMITS}", f"{base}..{head}", "--"
    )
    commits = []
    for sha in latest.split():
        with suppress(EmptyChangeError):
            one = service.commit(repository, sha)
            alone = service.review(one, settings=rules.settings, wait=True)
            commits.append(CommitReview(sha, one.message.partition("\n")[0], alone))
    return Report(head, rules, review, commits, source.commits)
