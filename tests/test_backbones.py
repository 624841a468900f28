"""Downloads, from a stand-in for the hub that has a model like CodeBERT."""

import hashlib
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
    """Only the bot's pull request has safetensors. It notes where each download starts."""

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
        path, headers = self.server.folder / name, {"X-Repo-Commit": commit}
        if not path.is_file() or (name, commit) == ("model.safetensors", MAIN):
            return self.head(404, b"", headers | {"X-Error-Code": "EntryNotFound"})
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.starts[name] = start
        whole = path.read_bytes()
        headers["ETag"] = f'"{hashlib.sha256(whole).hexdigest()}"'
        return self.head(206 if start else 200, whole[start:], headers)

    def head(self, status, body, headers=()):
        self.send_response(status)
        for name, value in (dict(headers) | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        return body


@pytest.fixture
def hub(backbone, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.starts = backbone, {}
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
    assert files >= {"config.json", "model.safetensors", "vocab.json", "merges.txt"}


def test_a_download_that_was_cut_short_resumes_and_is_checked(hub, backbone, tmp_path):
    whole = (backbone / "model.safetensors").read_bytes()
    part = tmp_path / f"models--acme--old/snapshots/{CONVERTED}/model.part"
    part.parent.mkdir(parents=True)
    part.write_bytes(b"not what the hub has")
    assert (
        b"damaged on its way" in Repo(tmp_path).run(sys.executable, "-c", PIN, env=hub.env).stderr
    )
    part.write_bytes(whole[:1000])
    Repo(tmp_path).run(sys.executable, "-c", PIN, env=hub.env)
    assert hub.starts["model.safetensors"] == 1000
    assert part.with_suffix(".safetensors").read_bytes() == whole
