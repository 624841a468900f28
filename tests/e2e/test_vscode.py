"""The built extension in real VS Code: code-server, under Playwright. Screenshots go to build/."""

import json
import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright
from support import FIXED_POOL, Repo, eventually, free_port

ROOT = Path(__file__).parents[2]
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "telemetry.telemetryLevel": "off",
    "extensions.autoCheckUpdates": False,
    "git.openRepositoryInParentFolders": "never",
}
BUTTON = '.action-label[aria-label^="Suggest Commit Message"]'

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def vscode(models, tmp_path_factory):
    home = tmp_path_factory.mktemp("vscode")
    (home / "User").mkdir()
    (home / "User/settings.json").write_text(json.dumps(SETTINGS))
    command = ["code-server", f"--user-data-dir={home}", f"--config={home}/config.yaml"]
    subprocess.run(
        [*command, "--install-extension", ROOT / "vscode-extension/ccrep.vsix"], check=True
    )
    address = "127.0.0.1", free_port()

    def is_listening():
        with suppress(OSError), socket.create_connection(address):
            return True

    command += ["--auth=none", "--bind-addr={}:{}".format(*address)]
    command += ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"]
    environment = os.environ | {"VSCODE_CLI": "1"}  # Or it takes PATH from a login shell.
    with psutil.Popen(command, env=environment) as server, sync_playwright() as playwright:
        try:
            eventually(is_listening)
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            yield browser, "http://{}:{}".format(*address)
        finally:
            for process in [*server.children(recursive=True), server]:
                with suppress(psutil.NoSuchProcess):
                    process.terminate()


@contextmanager
def window(vscode, query, name):
    browser, url = vscode
    page = browser.new_page(viewport={"width": 1100, "height": 640})
    page.route(re.compile(f"^(?!{re.escape(url)})"), lambda route: route.abort())
    try:
        page.goto(f"{url}/?{query}")
        page.locator('.action-label[aria-label^="Source Control"]').first.click()
        sash = page.locator(".sidebar").first.bounding_box()
        page.mouse.move(sash["x"] + sash["width"], 300)  # Wide enough for a subject.
        page.mouse.down()
        page.mouse.move(480, 300)
        page.mouse.up()
        yield page
    finally:
        page.screenshot(path=ROOT / f"build/{name}.png")
        page.close()


def test_button_ghost_text_risk_and_commit(vscode, project):
    subject = project.subject()
    project.git("reset", "-q")
    with window(vscode, f"folder={project.path}", "commit") as page:
        box = page.locator(".scm-editor .view-lines")
        box.hover()
        page.locator(BUTTON).click()
        expect(box).to_have_text(subject)
        expect(page.get_by_text("nothing is staged, so this describes").first).to_be_visible()
        page.locator(".notification-toast").first.hover()
        page.locator(".notification-toast .codicon-notifications-clear").first.click()

        project.stage({"src/pool.py": FIXED_POOL})
        page.locator(".statusbar-item", has_text="Risk: ").click()
        page.get_by_text("src/pool.py:12").click()
        expect(page.locator(".statusbar-item", has_text="Ln 18")).to_be_visible()

        box.click()
        page.keyboard.press("Control+a")
        page.keyboard.type("Close idle c", delay=80)
        expect(page.locator(".scm-editor .ghost-text-decoration").first).to_be_visible()
        page.screenshot(path=ROOT / "build/ghost-text.png")
        page.keyboard.press("Tab")
        page.keyboard.press("Control+Enter")
        eventually(
            lambda: project.git("log", "-1", "--format=%s").startswith("Close idle connections")
        )


def test_each_button_fills_its_own_repository_and_keeps_typed_text(vscode, project, tmp_path):
    other = Repo.create(tmp_path / "zoo é")
    other.commit("Start", {"a.txt": "a\n"})
    other.stage({"logo.png": b"\0"})
    workspace = tmp_path / "two.code-workspace"
    workspace.write_text(json.dumps({"folders": [{"path": str(r.path)} for r in (project, other)]}))
    with window(vscode, f"workspace={workspace}", "two-repositories") as page:
        boxes = page.locator(".scm-editor .view-lines")
        expect(boxes).to_have_count(2)
        row = page.locator(".scm-provider", has_text="zoo é").first
        row.hover()
        row.locator(BUTTON).click()
        expect(boxes.nth(1)).to_have_text("Add logo.png")
        expect(boxes.nth(0)).to_have_text("")

        boxes.nth(0).click()
        page.keyboard.type("Stop lea")
        page.keyboard.press("Control+Alt+m")
        expect(boxes.nth(0)).to_contain_text("Stop leak")
        page.keyboard.press("Control+Shift+p")
        page.keyboard.type("ccrep: Choose Among")
        page.get_by_text("Choose Among Commit Messages").click()
        expect(
            page.locator(".quick-input-list .monaco-list-row", has_text="Stop lea").nth(1)
        ).to_be_visible()
