import json
from pathlib import Path

MANIFEST = json.loads((Path(__file__).parent.parent / "vscode-extension/package.json").read_bytes())


def test_only_stable_apis_are_used():
    # code-server enables every proposed API, so no end-to-end test would notice one.
    assert "enabledApiProposals" not in MANIFEST
    assert set(MANIFEST["contributes"]["menus"]) == {"scm/title"}


def test_a_workspace_cannot_choose_the_program():
    settings = MANIFEST["contributes"]["configuration"]["properties"]
    assert settings["ccrep.serverPath"]["scope"] == "machine"
    assert MANIFEST["capabilities"]["untrustedWorkspaces"]["supported"] is False
    assert MANIFEST["extensionKind"] == ["workspace"]
