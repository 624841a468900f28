"""Downloads, from a stand-in for the hub that has a model like CodeBERT."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from support import Repo

MAIN, CONVERTED = "a" * 40, "b" * 40
PIN = "from ccrep_core.models.backbones import pin; print(pin('acme/old').revision)"


class Hub(BaseHTTPRequestHandler):
    """Only the bot's pull request has safetensors. `server.cuts` downloads of them break off."""

    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        self.wfile.write(self.answer())

    def answer(self):
        address = urlsplit(self.path)
        if address.path.endswith("/discussions"):
            assert parse_qs(address.query)["author"] == ["SFconvertbot"]
            offer = {"num": 7, "title": "", "status": "open", "isPullRequest": True}
            offer |= {
                "createdAt": "2024-01-01T00:00:00.000Z",
                "repo": {"name": "acme/old", "type": "model"},
            }
            return self.head(
                200, json.dumps({"count": 1, "start": 0, "discussions": [offer]}).encode()
            )
        revision, name = map(unquote, address.path.split("/")[-2:])
        commit = CONVERTED if revision in ("refs/pr/7", CONVERTED) else MAIN
        path, headers = self.server.folder / name, {"X-Repo-Commit": commit, "ETag": f'"{name}"'}
        if not path.is_file() or (name, commit) == ("model.safetensors", MAIN):
            return self.head(404, b"", headers | {"X-Error-Code": "EntryNotFound"})
        return self.head(200, path.read_bytes(), headers)

    def head(self, status, body, headers=()):
        self.send_response(status)
        for name, value in (dict(headers) | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        return body


@pytest.fixture
def hub(backbone, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder = backbone
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HUB_CACHE": str(tmp_path),
            "CCREP_MODELS_DIR": "",
        }
        yield server
        server.shutdown()


def test_a_model_with_only_a_pickle_comes_from_the_hubs_conversion(hub, tmp_path):
    done = Repo(tmp_path).run(sys.executable, "-c", PIN, env=hub.env)
    assert done.stdout.decode().strip() == CONVERTED, done.stderr
    files = {path.name for path in tmp_path.glob(f"*/snapshots/{CONVERTED}/*")}
    assert files == {"config.json", "model.safetensors", "vocab.json", "merges.txt"}
