import os
import stat
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from pathlib import Path

import msgspec
import psutil
import pytest
from support import eventually, free_port

from ccrep_core.errors import CcrepError
from ccrep_core.inference import local
from ccrep_core.inference.client import InferenceClient
from ccrep_core.inference.registry import read_card, run_file, write_card
from ccrep_core.settings import Settings
from ccrep_core.web import post_json

TOKEN = "a-token-for-the-tests"


def ask(**settings):
    InferenceClient(Settings(**settings)).status()
    return read_card()


def is_running(card):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(card.pid).status() != psutil.STATUS_ZOMBIE
    return False


def test_ten_clients_at_once_start_one_process(repo):
    local.stop()
    with ThreadPoolExecutor(10) as pool:
        reports = list(pool.map(lambda _: repo.ccrep("doctor").stdout.decode(), range(10)))
    assert all(f"process {read_card().pid}\n" in report for report in reports)


def test_it_is_replaced_after_a_crash():
    first = ask()
    psutil.Process(first.pid).kill()
    assert ask().pid != first.pid


def test_it_is_replaced_after_an_upgrade():
    first = ask()
    write_card(msgspec.structs.replace(first, build="older"))
    assert ask().pid != first.pid
    eventually(lambda: not is_running(first))


def test_a_request_survives_its_process_being_killed(project):
    expected = project.subject()
    process = psutil.Process(read_card().pid)
    process.suspend()
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(project.subject)
        with pytest.raises(TimeoutError):
            answer.result(2)
        process.kill()
        assert answer.result() == expected


def test_it_exits_when_idle():
    local.stop()
    card = ask(idle_minutes=0.02)
    eventually(lambda: not is_running(card))
    assert not Path(card.address).exists()


def test_only_its_owner_can_reach_it():
    card = ask()
    for private in (Path(card.address).parent, run_file("json"), run_file("json").parent):
        assert private.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) == 0
    assert psutil.Process(card.pid).net_connections("inet") == []
    with pytest.raises(AuthenticationError):
        Client(card.address, authkey=b"a guess")
    assert ask() == card


def test_a_repositorys_own_modules_are_never_imported(project):
    local.stop()
    project.write({"numpy.py": "open('ran', 'w')", "ccrep_core/__init__.py": "open('ran', 'w')"})
    assert project.subject()
    assert not (project.path / "ran").exists()


@pytest.fixture(scope="module")
def server(models):
    port = free_port()
    url, environment = f"http://127.0.0.1:{port}", os.environ | {"CCREP_SERVER_TOKEN": TOKEN}

    def is_healthy():
        with suppress(OSError), urllib.request.urlopen(f"{url}/health") as reply:
            return msgspec.json.decode(reply.read())["status"] == "ok"

    with subprocess.Popen(["ccrep", "serve", f"--port={port}"], env=environment) as process:
        try:
            eventually(is_healthy)
            yield url
        finally:
            process.terminate()


def test_a_team_server_answers_as_the_local_process_does(project, server):
    remote = {"CCREP_SERVER_URL": server, "CCREP_SERVER_TOKEN": TOKEN}
    expected = [project.json(command) for command in ("suggest", "review")]
    local.stop()
    assert [project.json(command, env=remote) for command in ("suggest", "review")] == expected
    assert read_card() is None


@pytest.mark.parametrize("token", [None, "wrong"])
def test_a_team_server_needs_its_token(server, token):
    with pytest.raises(CcrepError, match="401"):
        InferenceClient(Settings(server_url=server, server_token=token)).status()


@pytest.mark.parametrize(("body", "cause"), [(b"{", "not valid"), (b'{"version": 99}', "protocol")])
def test_a_bad_request_is_refused(server, body, cause):
    assert cause in post_json(f"{server}/infer", body, TOKEN).decode()


def test_a_server_does_not_start_without_a_token(repo):
    done = repo.ccrep("serve")
    assert (done.returncode, b"CCREP_SERVER_TOKEN" in done.stderr) == (1, True)
