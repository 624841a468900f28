"""Turns a webhook's payload into a job."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from github_app.jobs import CommandJob, ForgetJob, Job, Pull, ReviewJob

EVENTS = ("pull_request", "issue_comment")  # Those about installations come without asking.

_REVIEWED_ACTIONS = ("opened", "reopened", "synchronize", "ready_for_review", "edited")


class _Thing(Struct):
    id: int


class _Repository(_Thing):
    # It goes into addresses that are sent a token.
    full_name: Annotated[str, Meta(pattern=r"^[\w-]+/(?!\.\.?\Z)[\w.-]+\Z")]


class _Issue(Struct):
    number: int
    pull_request: object = None


class _User(Struct):
    login: str


class _Comment(Struct):
    body: str
    user: _User


class _InRepository(Struct):
    installation: _Thing
    repository: _Repository

    def pull(self, number: int) -> Pull:
        return Pull(self.installation.id, self.repository.id, self.repository.full_name, number)


class _PullRequestEvent(_InRepository):
    pull_request: _Issue


class _CommentEvent(_InRepository):
    issue: _Issue
    comment: _Comment


class _InstallationEvent(Struct):
    installation: _Thing
    repositories_removed: tuple[_Thing, ...] = ()


def job_for(event: str, body: bytes) -> Job | None:
    """None for a delivery that needs no work. Raises `msgspec.DecodeError` for a malformed one."""
    payload = msgspec.json.decode(body, type=dict[str, Any])
    match event, payload.get("action"):
        case "pull_request", action if action in _REVIEWED_ACTIONS:
            changed = msgspec.convert(payload, _PullRequestEvent)
            return ReviewJob(changed.pull(changed.pull_request.number))
        case "issue_comment", "created":
            said = msgspec.convert(payload, _CommentEvent)
            is_command = said.comment.body.lower().split()[:1] == ["/ccrep"]
            if is_command and said.issue.pull_request is not None:
                return CommandJob(said.pull(said.issue.number), said.comment.user.login)
        case ("installation", "deleted") | ("installation_repositories", "removed"):
            left = msgspec.convert(payload, _InstallationEvent)
            removed = tuple(repository.id for repository in left.repositories_removed)
            return ForgetJob(left.installation.id, None if event == "installation" else removed)
    return None
