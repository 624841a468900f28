"""Makes a pull request show a report. Whatever is already right is left alone."""

from typing import get_args

import msgspec
from github.IssueComment import IssueComment
from github.PullRequest import PullRequest
from github.Repository import Repository

from ccrep_core.hashing import digest
from ccrep_core.settings import Band
from github_app import check_run
from github_app.api import App
from github_app.comment import MARKER, comment_of
from github_app.report import Report

_BANDS = get_args(Band)


def publish_comment(app: App, pull_request: PullRequest, report: Report, url: str) -> None:
    """A comment that is there is always kept current, even where none would be started."""
    body = comment_of(report, url)
    ours = [comment for comment in pull_request.get_issue_comments() if _is_ours(comment, app)]
    if not ours and _is_worth_a_comment(report):
        pull_request.create_issue_comment(body)
    elif ours and ours[0].body != body:
        ours[0].edit(body)
    for twin in ours[1:]:  # A write that timed out can still land after the next try.
        twin.delete()


def publish_check_run(app: App, repository: Repository, report: Report, url: str) -> None:
    """A new run replaces the last of its name. Editing one would add to its annotations."""
    conclusion, output = check_run.conclusion_of(report), check_run.output_of(report, url)
    identity = digest(msgspec.json.encode([conclusion, output]))
    # Not through PyGithub's CheckRun, which fails on a null `check_suite`, as the API allows.
    send, address = repository.requester.requestJsonAndCheck, repository.url
    ours = {"check_name": check_run.NAME, "app_id": app.settings.app_id, "filter": "latest"}
    _, latest = send("GET", f"{address}/commits/{report.head}/check-runs", ours)
    if not any(run.get("external_id") == identity for run in latest["check_runs"]):
        run = {"name": check_run.NAME, "head_sha": report.head, "external_id": identity}
        result = {"status": "completed", "conclusion": conclusion, "output": output}
        send("POST", f"{address}/check-runs", input=run | result)


def _is_ours(comment: IssueComment, app: App) -> bool:
    is_marked = (comment.body or "").startswith(MARKER)
    return is_marked and comment.user is not None and comment.user.login == app.login


def _is_worth_a_comment(report: Report) -> bool:
    least = _BANDS.index(report.rules.settings.comment_from)
    return report.review is not None and _BANDS.index(report.review.defect_risk.band) >= least
