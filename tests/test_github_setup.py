import html
import json
import os
import re
import stat
import subprocess

import msgspec
import pytest
import requests
from stand_in.app import AppProcess
from stand_in.github import GitHub

from github_app.jobs import CommandJob, ForgetJob, Job, Pull, ReviewJob
from github_app.settings import AppSettings


def test_the_manifest_flow_leaves_an_app_that_starts(tmp_path):
    github = GitHub()
    app = AppProcess(github, tmp_path)
    places = {
        name: value for name, value in app.environment.items() if name.endswith(("URL", "DIR"))
    }
    command = ["ccrep-github", "setup", "--org=acme", "--webhook-url=https://ccrep.example.invalid"]
    with subprocess.Popen(
        command, env=os.environ | places, stdout=subprocess.PIPE, text=True
    ) as setup:
        address = [setup.stdout.readline() for _ in range(2)][1].strip()
        page = requests.get(address).text
        target, manifest = (
            html.unescape(re.search(f'{n}="(.*?)"', page)[1]) for n in ("action", "value")
        )
        manifest, state = json.loads(manifest), target.partition("state=")[2]
        back = manifest["redirect_url"]
        assert requests.get(back, {"code": "the-code", "state": "a guess"}).status_code == 403
        requests.get(back, {"code": "the-code", "state": state})
        assert "/apps/ccrep-test/installations/new" in setup.stdout.read()
    assert target.startswith(f"{github.url}/organizations/acme/settings/apps/new?")
    assert manifest["public"] is False
    assert manifest["hook_attributes"]["url"] == "https://ccrep.example.invalid/webhook"
    written = {name for name, level in manifest["default_permissions"].items() if level == "write"}
    assert written == {"checks", "pull_requests"}
    assert {stat.S_IMODE(file.stat().st_mode) for file in (tmp_path / "data").iterdir()} == {0o600}

    app.environment = {"CCREP_GITHUB_DATA_DIR": places["CCREP_GITHUB_DATA_DIR"]}
    app.start()
    assert github.deliver("ping", {"zen": "Keep it simple."})["status_code"] == 200
    assert (app.stop(), github.violations) == (0, [])
    github.close()


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        ({}, "CCREP_GITHUB_WEBHOOK_SECRET is not set"),
        ({"CCREP_GITHUB_URL": "http://github.example.invalid"}, "https://"),
        ({"CCREP_GITHUB_APP_ID": "mine"}, "app_id"),
    ],
)
def test_it_refuses_to_start(repo, environment, cause):
    done = repo.run("ccrep-github", "serve", env=environment)
    assert (done.returncode, done.stderr.count(b"\n"), cause in done.stderr.decode()) == (
        1,
        1,
        True,
    )


@pytest.mark.parametrize(
    ("url", "api"),
    [
        ("https://github.com", "https://api.github.com"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com"),
        ("https://git.example.com:8443", "https://git.example.com:8443/api/v3"),
    ],
)
def test_where_the_api_is(url, api):
    assert AppSettings(url=url).api_url == api


def test_stored_jobs_of_format_1_are_read():
    pull = '{"installation":1,"repository_id":2,"repository":"a/b","number":3}'
    stored = [
        f'{{"type":"review","pull":{pull}}}',
        f'{{"type":"command","pull":{pull},"user":"c"}}',
        '{"type":"forget","installation":1,"repository_ids":null}',
    ]
    expected = Pull(1, 2, "a/b", 3)
    assert [msgspec.json.decode(text, type=Job) for text in stored] == [
        ReviewJob(expected),
        CommandJob(expected, "c"),
        ForgetJob(1, None),
    ]
