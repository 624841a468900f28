"""The real `ccrep-github`, as a process."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import requests
from support import eventually, free_port

from stand_in.github import APP_ID, PEM, SECRET


class AppProcess:
    def __init__(self, github, folder, command="serve", **environment):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "key.pem").write_text(PEM)
        self.folder, self.log, port = folder, folder / "log", free_port()
        self.url = f"http://127.0.0.1:{port}"
        self._command = [Path(sys.executable).with_name("ccrep-github"), command, f"--port={port}"]
        self.environment = {
            "CCREP_GITHUB_APP_ID": str(APP_ID),
            "CCREP_GITHUB_PRIVATE_KEY_FILE": str(folder / "key.pem"),
            "CCREP_GITHUB_WEBHOOK_SECRET": SECRET,
            "CCREP_GITHUB_URL": github.url,
            "CCREP_GITHUB_DATA_DIR": str(folder / "data"),
        } | environment
        if command == "serve":
            github.webhook_url = f"{self.url}/webhook"

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, env=os.environ | self.environment, stdout=log, stderr=log
            )
        eventually(lambda: self.waiting() is not None or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()
        return self

    def waiting(self):
        with suppress(requests.RequestException):
            return requests.get(f"{self.url}/health", timeout=10).json()["waiting"]
        return None

    def settle(self, seconds=120):
        eventually(lambda: self.waiting() == 0, seconds)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)
