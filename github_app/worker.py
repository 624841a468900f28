"""Carries out one job."""

from collections.abc import Callable
from http import HTTPStatus

from github import GithubException
from github.PullRequest import PullRequest

from ccrep_core.errors import CcrepError
from ccrep_core.settings import load_settings
from github_app.api import App, seconds_to_wait
from github_app.clones import Clones, base_ref, fetch
from github_app.jobs import CommandJob, ForgetJob, Job, Pull, ReviewJob
from github_app.publishing import publish_check_run, publish_comment
from github_app.queue import TryAgainError
from github_app.report import Report, Rules, rules_at, score

_QUIET_TRIES = 2  # A hiccup is tried again before anyone is told of it.


class Worker:
    def __init__(self, app: App, clones: Clones, enqueue: Callable[[Job], None]) -> None:
        self._app, self._clones, self._enqueue = app, clones, enqueue

    def run(self, job: Job, tries: int) -> str:
        """Returns the outcome. `tries` is how often this job has failed."""
        if isinstance(job, ForgetJob):
            self._clones.forget(job)
            return "forgotten"
        try:
            return self._obey(job) if isinstance(job, CommandJob) else self._review(job.pull, tries)
        except GithubException as error:
            if error.status == HTTPStatus.UNAUTHORIZED:
                self._app.drop_token(job.pull.installation)
            # A comment can be deleted between our reading and our editing it.
            is_early_miss = error.status == HTTPStatus.NOT_FOUND and tries < _QUIET_TRIES
            if (wait := 0 if is_early_miss else seconds_to_wait(error)) is None:
                raise
            raise TryAgainError(f"GitHub answered {error.status}", wait) from error
        except OSError as error:
            raise TryAgainError("GitHub or the disk is out of reach") from error

    def _obey(self, job: CommandJob) -> str:
        repository = self._app.as_installation(job.pull.installation).get_repo(job.pull.repository)
        if repository.get_collaborator_permission(job.user) not in ("admin", "write"):
            return "no write access"
        self._enqueue(ReviewJob(job.pull))
        return "requested"

    def _review(self, pull: Pull, tries: int) -> str:
        repository = self._app.as_installation(pull.installation).get_repo(pull.repository)
        before = repository.get_pull(pull.number)
        if before.state != "open" or before.draft:
            return "not ready"
        url = f"{self._app.settings.url}/{pull.repository}"
        report, error = self._score(pull, before, url)
        if error and tries < _QUIET_TRIES:
            raise TryAgainError("it could not be scored") from error
        now = repository.get_pull(pull.number)
        if (now.head.sha, now.base.ref) != (report.head, before.base.ref):
            raise TryAgainError("the pull request moved")
        publish_comment(self._app, now, report, url)
        publish_check_run(self._app, repository, report, url)
        if error:
            raise TryAgainError("it could not be scored") from error
        return "scored" if report.review else "nothing to score"

    def _score(self, pull: Pull, found: PullRequest, url: str) -> tuple[Report, Exception | None]:
        head, token = found.head.sha, self._app.token(pull.installation)
        rules = Rules(load_settings())
        try:
            with self._clones.open(pull) as clone:
                # As last fetched, so that a threshold holds even if this fetch fails.
                rules = rules_at(clone, base_ref(found.base.ref))
                base, fetched = fetch(clone, f"{url}.git", token, pull.number, found.base.ref)
                rules = rules_at(clone, base)
                if fetched != head:
                    raise CcrepError("GitHub has not yet given git this commit")
                ignored = {name.lower() for name in rules.settings.ignore_authors}
                if found.user.login.lower() in ignored:
                    return Report(head, rules, cause="its author is in `ignore_authors`"), None
                description = f"{found.title}\n\n{found.body or ''}".strip()
                return score(clone, base, head, description, rules), None
        except Exception as error:  # Whatever it was, the last head's score must not stay up.
            cause = str(error) if isinstance(error, CcrepError) else type(error).__name__
            return Report(head, rules, cause=cause, has_failed=True), error
