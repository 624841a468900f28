import pytest
from support import Repo, summary

from ccrep_core import service
from ccrep_core.change.roles import Role, role_of_path
from ccrep_core.errors import CcrepError

TEN = "".join(f"line {n}\n" for n in range(10))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param({"a.py": TEN + "x\n"}, [("a.py", None, "modified", 1, 0)], id="edit"),
        pytest.param({"a.py": None}, [("a.py", None, "deleted", 0, 10)], id="delete"),
        pytest.param({"a.py": None, "b.py": TEN}, [("b.py", "a.py", "renamed", 0, 0)], id="rename"),
        pytest.param({"e": ""}, [("e", None, "added", 0, 0)], id="empty"),
        pytest.param({"i.png": b"\0\1"}, [("i.png", None, "added", None, None)], id="binary"),
        pytest.param({"naïve b/x.py": "x"}, [("naïve b/x.py", None, "added", 1, 0)], id="path"),
        pytest.param({'q"\t\n.py': "x\n"}, [('q"\t\n.py', None, "added", 1, 0)], id="quoted"),
        pytest.param({"l.c": b"caf\xe9\n"}, [("l.c", None, "added", 1, 0)], id="latin-1"),
        pytest.param({"f.c": "a\fb\rc\u2028d\r\n"}, [("f.c", None, "added", 1, 0)], id="breaks"),
        pytest.param(
            {"p.diff": "diff --git a/x b/x\n@@ -1 +1 @@\n-- a\n++ b\n"},
            [("p.diff", None, "added", 4, 0)],
            id="a-diff-in-a-file",
        ),
    ],
)
def test_every_source_gives_the_same_change(repo, files, expected):
    repo.commit("Start", {"a.py": TEN})
    repo.stage(files)
    staged = service.staged(repo.open()).change
    patches = [repo.git_bytes("diff", "--cached")]
    repo.commit("Next")
    patches += [repo.git_bytes("format-patch", "-1", "--stdout"), repo.git_bytes("show")]

    assert summary(staged) == expected
    assert service.commit(repo.open(), "HEAD").change == staged
    assert service.amended(repo.open()).change == staged
    assert service.commit_range(repo.open(), "HEAD~..HEAD").change == staged
    assert [summary(service.patch(patch).change) for patch in patches] == [expected] * 3


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_first_commit(tmp_path, hashes):
    repo = Repo.create(tmp_path / "new", f"--object-format={hashes}")
    repo.stage({"a.py": "x\n"})
    expected = [("a.py", None, "added", 1, 0)]
    assert summary(service.current_work(repo.open()).change) == expected
    repo.commit("Start")
    assert summary(service.commit(repo.open(), "HEAD").change) == expected
    assert summary(service.amended(repo.open()).change) == expected


def test_modes_links_and_submodules(repo):
    sha = repo.commit("Start", {"link": "text\n", "run.sh": "true\n", "z.py": "a\n"})
    (repo.path / "run.sh").chmod(0o755)
    repo.write({"link": None})
    (repo.path / "link").symlink_to("z.py")
    repo.stage({"z.py": "b\n"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{sha},vendored")

    change = service.staged(repo.open()).change
    link, script, module, last = change.files
    assert (link.status, link.added, link.removed) == ("modified", 1, 1)
    assert (script.new_mode, module.role) == ("100755", Role.SUBMODULE)
    assert last.hunks[0].lines == ["-a", "+b"]
    assert summary(service.patch(repo.git_bytes("diff", "--cached")).change) == summary(change)


def test_only_the_index_counts_from_any_folder(repo):
    repo.commit("Start", {"top.py": "a\n", "sub/keep.py": "k\n"})
    repo.stage({"top.py": "a\nstaged\n"})
    repo.write({"top.py": "a\nstaged\nunstaged\n", "new.py": "n\n"})
    repository = service.open_repository(repo.path / "sub")
    assert summary(service.staged(repository).change) == [("top.py", None, "modified", 1, 0)]
    assert summary(service.unstaged(repository, untracked=True).change) == [
        ("new.py", None, "added", 1, 0),
        ("top.py", None, "modified", 2, 0),
    ]
    assert repo.git("status", "--short").split("\n") == ["MM top.py", "?? new.py"]


def test_settings_change_nothing_and_run_nothing(repo, tmp_path, monkeypatch):
    repo.commit(
        "Start",
        {"a.py": TEN + "\n" + TEN, "old.py": TEN * 3, ".gitattributes": "*.py diff=x filter=x\n"},
    )
    repo.stage({"a.py": TEN + "\nnew\n" + TEN, "old.py": None, "naïve.py": TEN * 3})
    clean = service.staged(repo.open()).change
    (tmp_path / "attributes").write_text("* -diff\n")
    trap = tmp_path / "hooks/post-index-change"
    trap.parent.mkdir()
    trap.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    trap.chmod(0o755)
    repo.write({"a.py": TEN + "\nnew\n" + TEN})
    for name, value in {
        **dict.fromkeys(
            ["diff.external", "diff.x.textconv", "core.fsmonitor", "filter.x.clean"], trap
        ),
        **dict.fromkeys(["diff.noprefix", "diff.suppressBlankEmpty", "diff.relative"], "true"),
        "color.ui": "always",
        "diff.context": "0",
        "diff.renames": "false",
        "core.bigFileThreshold": "1",
        "core.attributesFile": tmp_path / "attributes",
        "core.hooksPath": trap.parent,
    }.items():
        repo.git("config", name, value)
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u9")

    assert service.staged(repo.open()).change == clean
    assert service.unstaged(repo.open(), untracked=True).change == clean
    assert not (tmp_path / "ran").exists()


def test_review_takes_the_branch_then_the_index_then_the_last_commit(repo):
    repo.commit("Start", {"a.py": "a\n"})
    repo.git("branch", "topic")
    repo.commit("Move on", {"main.py": "m\n"})
    assert service.current_work(repo.open()).label.startswith("commit ")
    repo.stage({"staged.py": "s\n"})
    assert service.current_work(repo.open()).label == "the staged change"
    repo.git("switch", "-q", "topic")
    repo.commit("One")
    repo.commit("Two", {"two.py": "t\n"})
    source = service.current_work(repo.open())
    assert (source.label, source.message) == ("main..HEAD (2 commits)", "One\nTwo")
    assert [file.path for file in source.change.files] == ["staged.py", "two.py"]


def test_conflicts_are_named(repo):
    repo.commit("Start", {"a": "1\n"})
    repo.git("branch", "other")
    repo.commit("Ours", {"a": "2\n"})
    repo.git("switch", "-q", "other")
    repo.commit("Theirs", {"a": "3\n"})
    repo.run("git", "merge", "main")
    with pytest.raises(CcrepError, match="conflicts"):
        service.staged(repo.open())


def test_a_shallow_clones_oldest_commit_is_not_taken_for_the_whole_tree(repo, tmp_path):
    repo.commit("Start", {"a": "1\n"})
    repo.commit("Next", {"b": "1\n"})
    with pytest.raises(CcrepError, match="--deepen"):
        service.commit(repo.clone(tmp_path / "one", "--depth=1").open(), "HEAD")
    whole = repo.clone(tmp_path / "two", "--depth=2").open()
    assert summary(service.commit(whole, "HEAD~").change) == [("a", None, "added", 1, 0)]


@pytest.mark.parametrize(
    ("role", "paths"),
    [
        (Role.SOURCE, "bin/tool src/lock.rs src/profile"),
        (Role.SOURCE, "src/latest.py lib/contest.rb src/History.java bin/install license.py"),
        (Role.TEST, "tests/a.py x_test.go a.spec.ts src/FooTest.java test/test-fs.c"),
        (Role.DOC, "README.md docs/conf.py LICENSE MIT-LICENSE MAINTAINERS net/doc.go"),
        (Role.CHANGELOG, "CHANGELOG.md CHANGES.rst .changeset/blue.md"),
        (Role.CONFIG, "pyproject.toml .github/workflows/ci.yml CMakeLists.txt go.mod Makefile"),
        (Role.CONFIG, "gemfiles/Gemfile-rails-7 Vagrantfile VERSION PKGBUILD CODEOWNERS"),
        (Role.LOCK, "Cargo.lock package-lock.json pnpm-lock.yaml go.sum"),
        (Role.SECRET, ".env deploy/id_rsa tls/server.key"),
    ],
)
def test_roles(role, paths):
    assert {path: role_of_path(path) for path in paths.split()} == dict.fromkeys(
        paths.split(), role
    )
