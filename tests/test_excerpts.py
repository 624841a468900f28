import pytest
from support import change_of

from ccrep_core.change.excerpt import excerpt
from ccrep_core.change.model import Change
from ccrep_core.change.roles import Role
from ccrep_core.change.secrets import redact


def large(path, lines=2000):
    return change_of(path, *(f"+value_{n} = compute({n})" for n in range(lines))).files[0]


def test_a_large_change_is_covered_source_first():
    paths = ["a/dist/bundle.js", "a/tests/test_x.py", "b/one.py", "yarn.lock", "z/two.py"]
    part = excerpt(Change(tuple(map(large, paths))), 4000)
    sizes = {file.path: sum(len(hunk.body) for hunk in file.hunks) for file in part.files}
    assert list(sizes) == [
        "b/one.py",
        "z/two.py",
        "a/tests/test_x.py",
        "a/dist/bundle.js",
        "yarn.lock",
    ]
    assert (
        sizes["z/two.py"]
        > sizes["a/tests/test_x.py"]
        > sizes["a/dist/bundle.js"]
        > sizes["yarn.lock"]
        == 0
    )
    assert sum(sizes.values()) < 4200
    assert {file.added for file in part.files} == {2000}


def test_a_rewrite_shows_both_sides():
    change = change_of("a.py", *["-old line"] * 500, *["+new line"] * 500)
    (hunk,) = excerpt(change, 200).files[0].hunks
    assert hunk.count("+") == hunk.count("-") == 10


def test_a_minified_file_counts_by_path():
    (file,) = change_of("app.js", "+" + "x;" * 1_000_000).files
    assert (file.role, file.hunks, file.added) == (Role.MINIFIED, (), 1)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ('password = "{}"', "hunter2"),
        ('"api_key": "{}",', "swordfish"),
        ("DB_PASSWORD={}", "correcthorse"),
        ("  client_secret: {}", "opensesame"),
        ("url = postgres://app:{}@db/main", "tr0ub4dor"),
        ("id = {}", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("use({})", "ghp_" + "abcdefghijklmnopqrstuvwxyzabcdefghij"),
        ("value = {}", "9f86d081884c7d659a2feaa0c55ad015"),
        ("Authorization: Bearer {}", "abc123def456"),
    ],
)
def test_secrets_are_blanked(template, secret):
    assert redact(template.format(secret)) == template.format("***")


@pytest.mark.parametrize(
    "line",
    [
        "token = next_token(stream)",
        "class AbstractHttp2ConnectionHandlerBuilder:",
        "import src/main/java/io/netty/handler/codec",
        "def test_password_is_hashed_with_sha256(self):",
    ],
)
def test_code_is_not_blanked(line):
    assert redact(line) == line
