"""The real App, git over HTTP and the real models, against the stand-in for GitHub."""

import json
import threading
import time

import pytest
import requests
from stand_in.app import AppProcess
from stand_in.github import BOT, INSTALLATION, Fault, GitHub, signature_of
from support import FIXED_POOL, eventually, free_port

from ccrep_core.service.wording import percent
from github_app.comment import MARKER

CREATE_COMMENT = r"POST .*/issues/\d+/comments"


@pytest.fixture(scope="module")
def shared(models, tmp_path_factory):
    github = GitHub()
    app = AppProcess(github, tmp_path_factory.mktemp("app")).start()
    yield github, app
    app.stop()
    github.close()


class Scene:
    """A repository with a pull request from its branch `work`."""

    def __init__(self, github, app, repo):
        self.github, self.app, self.repo = github, app, repo
        repo.git("switch", "-qc", "work")
        self.name = github.host(repo.path / ".git")
        self.pull = github.open_pull(self.name, repo.commit("Close idle connections"))

    def notify(self, action="opened", **fields):
        assert self.github.notify(self.pull, action, **fields)["status_code"] == 202
        self.app.settle()

    def push(self, message="Try again", files=None):
        files = files or {"src/pool.py": f"{FIXED_POOL}attempt = {time.time_ns()}\n"}
        self.github.push(self.pull, self.repo.commit(message, files))

    def configure(self, text):
        self.repo.git("switch", "-q", "main")
        self.repo.commit("Configure ccrep", {".github/ccrep.toml": text})
        self.repo.git("switch", "-q", "work")

    def say(self, user, text):
        issue = {"number": self.pull.number, "pull_request": {}}
        comment = {"body": text, "user": {"login": user}}
        self.notify("created", event="issue_comment", issue=issue, comment=comment)

    @property
    def comment(self):
        """The one comment, which has to be about the newest head."""
        (comment,) = self.pull.ours
        assert self.pull.head[:10] in comment["body"]
        return comment["body"]

    @property
    def check(self):
        return self.github.runs_on(self.pull.head)[-1]


@pytest.fixture
def scene(shared, project):
    github, app = shared
    github.check_runs.clear()
    yield Scene(github, app, project)
    github.faults, github.on_call = [], lambda call: None
    assert github.violations == []
    jobs = map(json.loads, app.log.read_text().splitlines())
    assert {job["error"] for job in jobs if job.get("outcome") == "failed"} <= {"GithubException"}


@pytest.fixture
def own(project, tmp_path):
    """A scene whose App has not started yet."""
    github = GitHub()
    scene = Scene(github, AppProcess(github, tmp_path / "app"), project)
    yield scene
    scene.app.kill()
    github.close()
    assert github.violations == []


def test_the_comment_has_the_command_lines_scores(scene):
    scene.pull.body = "They leaked."
    scene.push()
    scene.notify()
    message = "--message=Close idle connections\n\nThey leaked."
    expected = scene.repo.json("review", "main..work", message)
    risk, correctness = expected["defect_risk"], expected["patch_correctness"]
    assert f"Defect risk: {percent(risk['probability'])}." in scene.comment
    assert f"ccrep: {risk['band']} defect risk" in scene.comment
    assert f"Patch correctness: {percent(correctness['probability'])}." in scene.comment
    assert all(f"- {reason}" in scene.comment for reason in risk["reasons"])
    link = f"{scene.github.url}/{scene.name}/blob/{scene.pull.head}/src/pool.py#L12-L18"
    assert f"[`src/pool.py:12-18`]({link})" in scene.comment
    assert "| `Try again` |" in scene.comment
    assert scene.check["conclusion"] == "neutral"
    (annotation,) = scene.check["output"]["annotations"]
    assert [annotation[key] for key in ("path", "start_line", "end_line")] == [
        "src/pool.py",
        12,
        18,
    ]
    preview = scene.repo.run("ccrep-github", "preview", "main..work", message).stdout.decode()
    assert preview.strip() == scene.comment.replace(
        f"[`src/pool.py:12-18`]({link})", "`src/pool.py:12-18`"
    )


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (b"{}", {}, 401),
        (b"{}", {"X-Hub-Signature-256": "sha256=é"}, 401),
        (b"{}", signature_of(b"{ }"), 401),
        (b"not JSON", signature_of(b"not JSON"), 400),
        (b'{"action": "opened"}', signature_of(b'{"action": "opened"}'), 400),
        (b'{"action": "labeled"}', signature_of(b'{"action": "labeled"}'), 200),
        (b"", {"Content-Length": str(26 << 20)}, 413),
    ],
)
def test_what_a_delivery_is_answered(shared, body, headers, status):
    headers = {"X-GitHub-Event": "pull_request", **headers}
    request = requests.Request("POST", shared[0].webhook_url, headers, data=body).prepare()
    request.headers.update(headers)
    assert requests.Session().send(request).status_code == status


def test_a_delivery_is_answered_while_github_hangs(scene):
    released = threading.Event()
    scene.github.on_call = lambda call: released.wait(10) and None
    answers = [scene.github.notify(scene.pull)["status_code"] for _ in range(10)]
    assert (answers, scene.pull.ours) == ([202] * 10, [])
    released.set()
    scene.app.settle()
    assert scene.comment


def test_duplicates_write_nothing(scene):
    scene.notify()
    scene.github.calls.clear()
    scene.notify()
    assert [call for call in scene.github.calls if not call.startswith("GET")] == []


def test_quick_pushes_a_force_push_and_a_late_delivery(scene):
    first = scene.github.notify(scene.pull)
    for _ in range(4):
        scene.push()
        scene.github.notify(scene.pull, "synchronize")
    scene.repo.git("reset", "-q", "--hard", "main")
    scene.push("Start over")
    scene.notify("synchronize")
    payload = next(payload for delivery, payload in scene.github.deliveries if delivery is first)
    scene.github.deliver("pull_request", payload, first["guid"])
    scene.app.settle()
    assert "Start over" in scene.comment
    assert "Try again" not in scene.comment


def test_a_push_during_scoring_is_not_overwritten(scene):
    reads = []

    def push_before_the_second_read(call):
        reads.extend([call] * ("/pulls/" in call))
        if len(reads) == 2 and "/pulls/" in call:
            scene.push()

    scene.github.on_call = push_before_the_second_read
    stale = scene.pull.head
    scene.notify()
    assert scene.comment
    assert scene.github.runs_on(stale) == []


def test_a_changed_base(scene):
    scene.repo.git("branch", "stacked/below")
    scene.push("Only this is left")
    scene.notify()
    assert "`Close idle connections`" in scene.comment
    scene.pull.base = "stacked/below"
    scene.notify("edited")
    assert "`Close idle connections`" not in scene.comment


def test_only_its_own_comment_is_edited_wherever_it_is(scene):
    for _ in range(120):
        scene.github.comment(scene.pull, {"login": "stranger"}, f"{MARKER} mine")
    scene.notify()
    scene.push()
    scene.notify("synchronize")
    assert scene.comment
    assert len(scene.pull.comments) == 121


def test_a_deleted_comment_comes_back_and_a_twin_goes(scene):
    scene.notify()
    scene.pull.comments.clear()
    scene.notify("reopened")
    scene.github.comment(scene.pull, BOT, scene.comment)
    scene.notify("reopened")
    assert scene.comment


@pytest.mark.parametrize(
    "fault",
    [
        Fault(CREATE_COMMENT, after=True),
        Fault(CREATE_COMMENT),
        Fault("POST .*/check-runs", after=True),
        Fault("GET .*/pulls/", 503, times=4),
        Fault(CREATE_COMMENT, 403, headers={"Retry-After": "1"}, message="secondary rate limit"),
        Fault(
            "GET .*/comments", 429, headers={"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "0"}
        ),
    ],
    ids=lambda fault: f"{fault.status} {fault.pattern} {fault.after}",
)
def test_failing_calls_leave_one_comment_and_one_check_run(scene, fault):
    scene.github.faults = [fault]
    scene.notify()
    assert scene.comment
    assert (fault.times, len(scene.github.runs_on(scene.pull.head))) == (0, 1)


def test_a_rate_limit_is_waited_out(scene):
    times = []
    scene.github.faults = [Fault("/pulls/", 403, headers={"Retry-After": "2"})]
    scene.github.on_call = lambda call: (
        times.append(time.monotonic()) if "/pulls/" in call else None
    )
    scene.notify()
    assert times[1] - times[0] >= 2


def test_an_expired_token_is_replaced(scene):
    scene.notify()
    scene.github.tokens.clear()
    scene.push()
    scene.notify("synchronize")
    assert scene.comment


def test_redelivering_a_failed_job_runs_it_again(scene):
    scene.github.faults = [Fault(CREATE_COMMENT, 403, message="Resource not accessible")]
    scene.notify()
    assert scene.pull.ours == []
    delivery, payload = scene.github.deliveries[-1]
    scene.github.deliver("pull_request", payload, delivery["guid"])
    scene.app.settle()
    assert scene.comment


def test_three_thousand_files(scene):
    scene.push(files={f"src/part_{n}.py": f"value = f({n})\n" for n in range(3000)})
    scene.notify()
    assert "3,006 lines" in scene.comment


def test_a_draft_waits(scene):
    scene.pull.draft = True
    scene.notify()
    assert (scene.pull.ours, scene.github.check_runs) == ([], [])
    scene.pull.draft = False
    scene.notify("ready_for_review")
    assert scene.comment


def test_the_command_needs_write_access(scene):
    scene.say("stranger", "/ccrep")
    assert scene.pull.ours == []
    scene.say("maintainer", " /CCREP please")
    assert scene.comment


@pytest.mark.parametrize(("threshold", "conclusion"), [(0, "failure"), (1, "success")])
def test_the_threshold_comes_from_the_base_branch(scene, threshold, conclusion):
    scene.configure(f"fail_above = {threshold}\n")
    scene.push(files={".github/ccrep.toml": f"fail_above = {1 - threshold}\n"})
    scene.notify()
    assert scene.check["conclusion"] == conclusion


@pytest.mark.parametrize(
    ("setting", "title"),
    [
        ('ignore_paths = ["src/"]', "Nothing to score"),
        ('ignore_authors = ["Contributor"]', "Nothing to score"),
        ('comment_from = "high"', "defect risk"),
    ],
)
def test_settings_that_spare_a_comment(scene, setting, title):
    scene.configure(setting)
    scene.notify()
    assert scene.pull.ours == []
    assert title in scene.check["output"]["title"]


@pytest.mark.parametrize(
    ("text", "conclusion"),
    [
        ('\n\ncomment_from = "severe"', "neutral"),
        ("\n\nstyle =", "neutral"),
        ('\n\nserver_url = "https://example.invalid"', "neutral"),
        ("\n\nfail_above = 20", "failure"),
    ],
)
def test_a_mistake_in_the_settings_is_reported_with_its_line(scene, text, conclusion):
    scene.configure(text)
    scene.notify()
    assert "line 3" in scene.check["output"]["summary"]
    assert (scene.check["conclusion"], bool(scene.comment)) == (conclusion, True)


def test_uninstalling_deletes_the_clone(scene):
    scene.notify()
    number = scene.github.repositories[scene.name][0]
    clone = scene.app.folder / f"data/clones/{INSTALLATION}-{number}.git"
    assert (clone / "objects").is_dir()
    assert not list(clone.rglob("pool.py"))
    removed = {"action": "removed", "repositories_removed": [{"id": number}]}
    scene.github.deliver(
        "installation_repositories", removed | {"installation": {"id": INSTALLATION}}
    )
    scene.app.settle()
    assert not clone.exists()


def test_logs_and_metrics_hold_no_token_or_code(scene):
    scene.github.faults = [Fault(CREATE_COMMENT)]
    scene.notify()
    log = scene.app.log.read_text()
    assert {"delivery", "job"} <= {json.loads(line)["event"] for line in log.splitlines()}
    metrics = requests.get(f"{scene.app.url}/metrics").text
    assert 'ccrep_jobs_total{outcome="scored"}' in metrics
    stored = b"".join(f.read_bytes() for f in scene.app.folder.glob("data/clones/*/config"))
    assert not any(word in log + metrics + stored.decode() for word in ("ghs_", "idle", "pool.py"))


def test_missed_deliveries_and_unfinished_jobs_survive(own):
    assert own.github.notify(own.pull)["status_code"] == 0
    own.github.faults = [Fault("deliveries", times=4)]  # GitHub is down as it starts.
    own.app.start()
    eventually(lambda: own.github.check_runs)
    own.app.settle()

    is_writing = threading.Event()
    own.github.on_call = lambda call: "PATCH" in call and (is_writing.set() or time.sleep(2))
    own.push()
    own.github.notify(own.pull, "synchronize")
    assert is_writing.wait(60)
    own.app.kill()
    own.github.on_call = lambda call: None
    own.app.start().settle()
    assert own.comment
    assert own.check["conclusion"] == "neutral"
    assert own.app.stop() == 0


def test_what_cannot_be_scored_says_so_and_shows_no_risk(own):
    own.configure("fail_above = 1")
    own.github.comment(own.pull, BOT, f"{MARKER} low defect risk")
    own.app.environment["CCREP_SERVER_URL"] = f"http://127.0.0.1:{free_port()}"
    own.app.start()
    own.github.notify(own.pull)
    eventually(lambda: own.github.check_runs)
    assert (own.check["output"]["title"], own.check["conclusion"]) == (
        "Could not score this",
        "failure",
    )
    assert "risk" not in own.comment

    own.app.stop()
    del own.app.environment["CCREP_SERVER_URL"]
    own.app.start().settle()
    assert own.check["conclusion"] == "success"


def test_clones_keep_to_the_disk_budget(own):
    own.app.environment["CCREP_GITHUB_DISK_GB"] = "0.000001"
    own.app.start()
    own.notify()
    assert own.comment
    assert not list(own.app.folder.glob("data/clones/*.git"))
