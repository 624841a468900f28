"""GitHub as far as the App meets it: the REST API, git over HTTP, and webhooks."""

import contextlib
import hmac
import itertools
import json
import logging
import os
import re
import subprocess
import threading
import time
import uuid
from base64 import b64encode
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import jwt
import requests
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import Flask, Response, jsonify, request
from werkzeug.serving import make_server

from stand_in import openapi

APP_ID, INSTALLATION, SECRET = 7, 11, "the-webhook-secret"
BOT = {"login": "ccrep-test[bot]", "type": "Bot"}
KEY = rsa.generate_private_key(65537, 2048)
PEM = KEY.private_bytes(
    serialization.Encoding.PEM,
    serialization.PrivateFormat.TraditionalOpenSSL,
    serialization.NoEncryption(),
).decode()

_PUBLIC_KEY = jwt.Key.load(KEY.public_key(), "RS256")
_REPO = "/repos/{owner}/{repo}"


@dataclass
class Fault:
    """Fails the next `times` matching calls. If `after`, the call takes effect all the same."""

    pattern: str
    status: int = 502
    times: int = 1
    after: bool = False
    headers: dict = field(default_factory=dict)
    message: str = "Server Error"


@dataclass
class PullRequest:
    repository: str
    number: int
    head: str
    base: str = "main"
    title: str = "Close idle connections"
    body: str | None = None
    author: str = "contributor"
    draft: bool = False
    comments: list = field(default_factory=list)

    @property
    def ours(self):
        return [comment for comment in self.comments if comment["user"] == BOT]


class GitHub:
    """`violations` collects whatever broke the OpenAPI description."""

    def __init__(self):
        self.webhook_url = None
        self.repositories, self.pulls, self.check_runs, self.deliveries = {}, {}, [], []
        self.tokens, self.faults, self.calls, self.violations = [], [], [], []
        self.writers = {"maintainer"}
        self.on_call = lambda call: None  # May return a Fault.
        self._ids, self._site = itertools.count(1), Flask(__name__)
        for method, path, handler in self._routes():
            rule = "/api/v3" + re.sub(r"\{(\w+)\}", r"<\1>", path)
            view = self._view(method, path, handler)
            self._site.add_url_rule(rule, method + path, view, methods=[method])
        self._site.add_url_rule("/<o>/<r>.git/<path:_>", "git", self._git, methods=["GET", "POST"])
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = make_server("127.0.0.1", 0, self._site, threaded=True)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()

    def host(self, git_dir):
        """Serves a local repository, and returns its full name."""
        name = f"acme/project-{next(self._ids)}"
        self.repositories[name] = next(self._ids), git_dir
        return name

    def open_pull(self, repository, head, **fields):
        pull = PullRequest(repository, next(self._ids), head, **fields)
        self.pulls[repository, pull.number] = pull
        self.push(pull, head)
        return pull

    def push(self, pull, head):
        git_dir = self.repositories[pull.repository][1]
        reference = f"refs/pull/{pull.number}/head"
        subprocess.run(["git", f"--git-dir={git_dir}", "update-ref", reference, head], check=True)
        pull.head = head

    def comment(self, pull, user, body):
        number = next(self._ids)
        address = f"{self.url}/api/v3/repos/{pull.repository}/issues/comments/{number}"
        pull.comments.append({"id": number, "url": address, "user": user, "body": body})
        return pull.comments[-1]

    def runs_on(self, head):
        return [run for run in self.check_runs if run["head_sha"] == head]

    def notify(self, pull, action="opened", event="pull_request", **fields):
        payload = {
            "action": action,
            "installation": {"id": INSTALLATION},
            "repository": {
                "id": self.repositories[pull.repository][0],
                "full_name": pull.repository,
            },
            "pull_request": {"number": pull.number, "head": {"sha": pull.head, "repo": None}},
        }
        return self.deliver(event, payload | fields)

    def deliver(self, event, payload, guid=None):
        body, guid = json.dumps(payload).encode(), guid or str(uuid.uuid4())
        headers = {"X-GitHub-Event": event, "X-GitHub-Delivery": guid, **signature_of(body)}
        started, status = time.monotonic(), 0
        with contextlib.suppress(requests.RequestException):
            status = requests.post(self.webhook_url, body, headers=headers, timeout=10).status_code
        delivery = {
            "id": next(self._ids),
            "guid": guid,
            "event": event,
            "status_code": status,
            "duration": time.monotonic() - started,
            "delivered_at": _timestamp(),
        }
        self.deliveries.append((delivery, payload))
        return delivery

    def _routes(self):
        return [
            ("get", "/app", lambda: (200, {"id": APP_ID, "slug": "ccrep-test"})),
            ("post", "/app/installations/{installation_id}/access_tokens", self._token),
            ("get", "/app/hook/deliveries", self._list_deliveries),
            ("post", "/app/hook/deliveries/{delivery_id}/attempts", self._redeliver),
            ("post", "/app-manifests/{code}/conversions", self._convert),
            ("get", _REPO + "/pulls/{pull_number}", self._pull),
            ("get", _REPO + "/issues/{issue_number}/comments", self._list_comments),
            ("post", _REPO + "/issues/{issue_number}/comments", self._create_comment),
            ("patch", _REPO + "/issues/comments/{comment_id}", self._change_comment),
            ("delete", _REPO + "/issues/comments/{comment_id}", self._change_comment),
            ("get", _REPO + "/commits/{ref}/check-runs", self._list_check_runs),
            ("post", _REPO + "/check-runs", self._create_check_run),
            ("get", _REPO + "/collaborators/{username}/permission", self._permission),
        ]

    def _view(self, method, path, handler):
        def view(**parts):
            call = f"{request.method} {request.path}"
            self.calls.append(call)
            fault = self.on_call(call) or next(
                (f for f in self.faults if f.times > 0 and re.search(f.pattern, call)), None
            )
            if not self._is_authorized(path):
                return jsonify(message="Bad credentials"), 401
            if "owner" in parts:
                parts = {"repository": f"{parts.pop('owner')}/{parts.pop('repo')}"} | parts
            try:
                openapi.check_request(method, path, request.args, request.get_json(silent=True))
                if not fault or fault.after:
                    status, values, *headers = handler(*(parts[key] for key in _in_order(parts)))
                    body = openapi.reply(method, path, status, values) if status < 400 else values
            except Exception as error:
                self.violations.append(f"{call}: {str(error)[:500]}")
                raise
            if fault:
                fault.times -= 1
                return jsonify(message=fault.message), fault.status, fault.headers
            return "" if body is None else jsonify(body), status, *headers

        return view

    def _is_authorized(self, path):
        credential = request.headers.get("Authorization", " ").split(" ", 1)[1]
        if path.startswith("/repos"):
            return credential in self.tokens
        if path.startswith("/app-manifests"):
            return True
        return jwt.decode(credential, _PUBLIC_KEY, ["RS256"])["iss"] == str(APP_ID)

    def _token(self, _installation):
        self.tokens.append(f"ghs_{uuid.uuid4().hex}")
        return 201, {"token": self.tokens[-1], "expires_at": _timestamp(timedelta(hours=1))}

    def _list_deliveries(self):
        return _page([delivery for delivery, _ in reversed(self.deliveries)], "cursor")

    def _redeliver(self, number):
        found, payload = next(pair for pair in self.deliveries if pair[0]["id"] == int(number))
        threading.Thread(target=self.deliver, args=[found["event"], payload, found["guid"]]).start()
        return 202, {}

    def _convert(self, code):
        if code != "the-code":
            return 404, {"message": "Not Found"}
        page = f"{self.url}/apps/ccrep-test"
        return 201, {"id": APP_ID, "pem": PEM, "webhook_secret": SECRET, "html_url": page}

    def _pull(self, repository, number):
        pull, address = self.pulls[repository, int(number)], f"{self.url}/api/v3/repos/{repository}"
        return 200, {
            "url": f"{address}/pulls/{number}",
            "issue_url": f"{address}/issues/{number}",
            "number": pull.number,
            "state": "open",
            "title": pull.title,
            "body": pull.body,
            "draft": pull.draft,
            "user": {"login": pull.author},
            "head": {"sha": pull.head},
            "base": {"ref": pull.base},
        }

    def _list_comments(self, repository, number):
        return _page(self.pulls[repository, int(number)].comments, "page")

    def _create_comment(self, repository, number):
        assert len(request.json["body"]) <= 65_536
        return 201, self.comment(self.pulls[repository, int(number)], BOT, request.json["body"])

    def _change_comment(self, _repository, number):
        for pull in list(self.pulls.values()):
            for comment in pull.comments:
                if comment["id"] == int(number):
                    assert comment["user"] == BOT, "that is someone else's comment"
                    if request.method == "DELETE":
                        pull.comments.remove(comment)
                        return 204, None
                    comment["body"] = request.json["body"]
                    return 200, comment
        return 404, {"message": "Not Found"}

    def _list_check_runs(self, _repository, head):
        runs = [_check_run(run) for run in self.runs_on(head)[-1:]]
        return 200, {"total_count": len(runs), "check_runs": runs}

    def _create_check_run(self, _repository):
        self.check_runs.append(request.json)
        return 201, _check_run(request.json)

    def _permission(self, _repository, user):
        return 200, {"permission": "write" if user in self.writers else "read"}

    def _git(self, o, r, _):
        allowed = [b64encode(f"x-access-token:{token}".encode()).decode() for token in self.tokens]
        if request.headers.get("Authorization", "").removeprefix("Basic ") not in allowed:
            return Response(status=401)
        environment = os.environ | {
            "GIT_PROJECT_ROOT": str(self.repositories[f"{o}/{r}"][1]),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": f"/{_}",
            "REQUEST_METHOD": request.method,
            "QUERY_STRING": request.query_string.decode(),
            "CONTENT_TYPE": request.content_type or "",
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        }
        output = subprocess.run(
            ["git", "http-backend"], input=request.get_data(), env=environment, capture_output=True
        ).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return Response(body, headers.pop("Status", 200), headers)


def signature_of(body):
    return {"X-Hub-Signature-256": "sha256=" + hmac.digest(SECRET.encode(), body, "sha256").hex()}


def _in_order(parts):
    return sorted(parts, key=lambda name: name != "repository")


def _check_run(run):
    return {name: run[name] for name in ("name", "head_sha", "external_id")} | {
        "app": {"id": APP_ID}
    }


def _page(items, parameter):
    size, number = int(request.args.get("per_page", 30)), int(request.args.get(parameter, 1))
    following = f'<{request.base_url}?per_page={size}&{parameter}={number + 1}>; rel="next"'
    links = {"Link": following} if number * size < len(items) else {}
    return 200, items[(number - 1) * size : number * size], links


def _timestamp(ahead=timedelta()):
    return (datetime.now(UTC) + ahead).strftime("%Y-%m-%dT%H:%M:%SZ")
