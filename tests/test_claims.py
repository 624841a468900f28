import pytest
from support import change_of

from ccrep_core.tasks.messages.claims import Claims

COMMENT = change_of("src/pool.c", "-// Opens", "+// Closes")
IMPORT = change_of("src/pool.py", "-import os")
CODE = change_of("src/pool.py", "-size = 1", "+size = 2")
TEST = change_of("tests/test_pool.py", "+assert pool")
WORKFLOW = change_of(".github/workflows/a.yml", "+on: push")
NESTED = change_of("net/internal/http/server.go", "+size := 1")
MANIFEST = change_of("Cargo.toml", '+zlib = "1"')


@pytest.mark.parametrize(
    ("change", "drawn", "expected"),
    [
        (COMMENT, "refactor(pool): x", "docs(pool): x"),
        (COMMENT, "fix: x", "docs: x"),
        (IMPORT, "refactor: x", "refactor: x"),
        (CODE, "docs: x", "chore: x"),
        (CODE, "fix: x", "fix: x"),
        (CODE, "docker: x", "docker: x"),
        (TEST, "feat: x", "test: x"),
        (WORKFLOW, "ci: x", "ci: x"),
        (MANIFEST, "ci: x", "chore: x"),
        (MANIFEST, "test: x", "chore: x"),
        (WORKFLOW, "test: x", "test: x"),
        (NESTED, "net/rpc: x", "net/internal/http: x"),
        (NESTED, "net/http: x", "net/http: x"),
        (NESTED, "net/http/server.go: x", "net/http/server.go: x"),
        (MANIFEST, "net/rpc: x", "Cargo.toml: x"),
    ],
)
def test_a_label_that_the_files_rule_out_is_replaced(change, drawn, expected):
    assert Claims(change).relabel(drawn) == expected


@pytest.mark.parametrize(
    ("subject", "is_contradicted"),
    [("Fix a typo", True), ("Remove the cache", True), ("Add size", True), ("Update size", False)],
)
def test_a_verb_is_checked_against_the_change(subject, is_contradicted):
    change = change_of("src/pool.py", "-size = count(idle)", "+size = os.cpu_count() or default")
    assert Claims(change)(subject)["contradicted"] == is_contradicted
