"""GitHub's manifest flow: the browser posts a description of the App, and returns with a code."""

import json
import logging
import secrets
import threading
from collections.abc import Callable
from html import escape
from pathlib import Path
from urllib.parse import quote

import msgspec
from flask import Flask, Response, abort, request
from github import Github, GithubException
from werkzeug.serving import make_server

from ccrep_core.errors import CcrepError
from github_app.api import client_options
from github_app.events import EVENTS
from github_app.settings import STORED_FILE, AppSettings, data_dir

# GitHub sends `issue_comment`, which carries `/ccrep`, only to Apps that may read issues.
PERMISSIONS = {
    "checks": "write",
    "contents": "read",
    "issues": "read",
    "metadata": "read",
    "pull_requests": "write",
}


class _Registered(msgspec.Struct):
    id: int
    pem: str
    webhook_secret: str
    html_url: str


def register(
    settings: AppSettings,
    webhook_url: str,
    owner: str | None,
    port: int,
    say: Callable[[str], None],
) -> str:
    """Waits for the user to confirm on GitHub, stores the secrets, and returns the App's page."""
    folder = data_dir()
    if (folder / STORED_FILE).exists():
        raise CcrepError(f"{folder} already holds an App; move its {STORED_FILE} away first")
    site, state, codes = Flask(__name__), secrets.token_urlsafe(24), list[str]()
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # It would print the code.
    server = make_server("127.0.0.1", port, site, threaded=True)
    here = f"http://127.0.0.1:{server.server_port}"
    account = f"/organizations/{quote(owner, '')}" if owner else ""

    @site.before_request
    def is_this_user() -> None:
        if not secrets.compare_digest(request.args.get("state", "").encode(), state.encode()):
            abort(403)

    @site.get("/")
    def start() -> str:
        target = f"{settings.url}{account}/settings/apps/new?state={state}"
        return _form(target, _manifest(webhook_url, f"{here}/done"))

    @site.get("/done")
    def done() -> Response:
        codes.append(request.args["code"])
        reply = Response("Go back to the terminal to finish.")
        reply.call_on_close(threading.Thread(target=server.shutdown).start)
        return reply

    say(f"Open this address in a browser, and confirm on GitHub:\n{here}/?state={state}")
    server.serve_forever()
    if not codes:
        raise CcrepError("no App was made; run `ccrep-github setup` again")
    return _store(_exchange(settings, codes[0]), settings, folder)


def _manifest(webhook_url: str, redirect_url: str) -> dict[str, object]:
    return {
        "name": f"ccrep-{secrets.token_hex(3)}",  # Names are unique across GitHub.
        "description": "Comments defect risk and patch correctness on pull requests.",
        "url": webhook_url,
        "hook_attributes": {"url": webhook_url},
        "redirect_url": redirect_url,
        "public": False,
        "default_permissions": PERMISSIONS,
        "default_events": EVENTS,
    }


def _form(target: str, manifest: dict[str, object]) -> str:
    return (
        f'<!doctype html><title>ccrep</title><form method="post" action="{escape(target)}">'
        f'<input type="hidden" name="manifest" value="{escape(json.dumps(manifest))}">'
        "<button>Create the App on GitHub</button></form>"
    )


def _exchange(settings: AppSettings, code: str) -> _Registered:
    requester = Github(**client_options(settings)).requester
    try:
        address = f"/app-manifests/{quote(code, '')}/conversions"
        return msgspec.convert(requester.requestJsonAndCheck("POST", address)[1], _Registered)
    except (GithubException, msgspec.ValidationError) as error:
        raise CcrepError(
            f"GitHub did not hand over the App's keys ({type(error).__name__});"
            " delete the App there and run `ccrep-github setup` again"
        ) from None


def _store(app: _Registered, settings: AppSettings, folder: Path) -> str:
    key_file = folder / f"private-key-{app.id}.pem"
    stored = AppSettings(app.id, str(key_file), app.webhook_secret, settings.url)
    for path, data in (
        (key_file, app.pem.encode()),
        (folder / STORED_FILE, msgspec.json.encode(stored)),
    ):
        path.touch(0o600, exist_ok=False)
        path.write_bytes(data)
    return app.html_url
