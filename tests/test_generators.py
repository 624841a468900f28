"""Stronger generators. `make e2e` also tries a real llama.cpp server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import FIXED_POOL


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            chat.heard.append((self.path, self.headers["Authorization"], body))
            reply = json.dumps({"choices": [{"message": {"content": chat.answer}}]}).encode()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(reply)

    with HTTPServer(("127.0.0.1", 0), Handler) as chat:
        chat.heard = []
        chat.settings = {
            "CCREP_GENERATOR_URL": f"http://127.0.0.1:{chat.server_port}/v1",
            "CCREP_GENERATOR_MODEL": "large",
            "CCREP_GENERATOR_KEY": "a-key",
        }
        threading.Thread(target=chat.serve_forever).start()
        yield chat
        chat.shutdown()


def test_its_answer_is_put_in_the_repositorys_style(project, server):
    project.stage({"src/pool.py": FIXED_POOL + 'PASSWORD = "swordfish"\n'})
    server.answer = '<think>Sockets.</think>\n"fix: stop sockets from leaking."\nBecause...'
    assert project.subject(env=server.settings) == "Stop sockets from leaking"
    path, key, question = server.heard[0]
    assert (path, key) == ("/v1/chat/completions", "Bearer a-key")
    assert "Add the connection pool" in question
    assert "swordfish" not in question


def test_an_invented_name_is_not_taken(project, server):
    server.answer = "Add drain_all() for #123"
    assert project.subject(env=server.settings) == project.subject()


def test_a_hugging_face_model_continues_what_is_typed(project):
    settings = {"CCREP_GENERATOR_MODEL": "HuggingFaceTB/SmolLM2-135M-Instruct"}
    assert project.subject("--prefix=Close ", env=settings).startswith("Close ")
