import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Repo, summary

from ccrep_core import service
from ccrep_core.change.patch import parse_patch
from ccrep_core.errors import CcrepError

PATCH = """\
diff --git a/src/café.py b/src/café.py
index 1111111..2222222 100644
--- a/src/café.py
+++ b/src/café.py
@@ -1,4 +1,4 @@ def greet():
 name = "é"
\x20
--- old comment
+++ new comment
 end
"""
LINES = ["a", "b", "", " ", "-- x", "++ x", "@@ -1 +1 @@", "diff --git a/x b/x", "\\ x", "\f", "é"]
texts = st.builds(
    lambda lines, end: "\n".join(lines) + end,
    st.lists(st.sampled_from(LINES)),
    st.sampled_from(["", "\n"]),
)
trees = st.dictionaries(
    st.sampled_from(["a", "b c", "plan b/x.py", "é.py", "a b/c"]), texts, min_size=1
)


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(PATCH.encode("utf-8-sig"), id="bom"),
        pytest.param(PATCH.replace("\n", "\r\n").encode("utf-16"), id="powershell"),
        pytest.param(b"\xfe\xff" + PATCH.encode("utf-16-be"), id="big-endian"),
        pytest.param(PATCH.replace("\n", "\r\n").encode("cp1252"), id="notepad"),
        pytest.param(PATCH.replace("\n \n", "\n\n").encode(), id="trimmed"),
        pytest.param(f"\nSee below.\n\n{PATCH}\n\n".encode(), id="surrounded"),
        pytest.param(PATCH.rstrip().encode(), id="no-final-newline"),
        pytest.param(PATCH.replace("\n", "\r").encode(), id="lone-cr"),
        pytest.param(PATCH.encode("utf-16-le"), id="no-bom"),
        pytest.param(f"{PATCH}--   \n2.39.5\n".encode(), id="padded-signature"),
    ],
)
def test_a_saved_patch_reads_like_the_clean_one(saved):
    change = service.patch(saved).change
    assert change == parse_patch(PATCH)
    assert summary(change) == [("src/café.py", None, "modified", 1, 1)]


def test_utf_8_is_never_taken_for_a_code_page():
    (file,) = service.patch("--- a/a.go\n+++ b/a.go\n@@ -0,0 +1 @@\n+a → b\n".encode()).change.files
    assert file.hunks[0].lines == ["+a → b"]


def test_a_mails_subject_is_found_below_long_headers():
    headers = "From: a\n" + "Received: from a.example by b.example\n" * 300
    mail = f"{headers}Subject: [PATCH] Close the\n socket\nTo: b\n\nWhy.\n---\n{PATCH}"
    assert service.patch(mail.encode()).message == "Close the socket\n\nWhy."


def test_plain_diff(repo):
    repo.write({"old/x y.c": "1\n", "new/x y.c": "2\n", "old/gone.c": "g\n", "new/born.c": "b\n"})
    assert summary(service.patch(repo.run("diff", "-ruN", "old", "new").stdout).change) == [
        ("born.c", None, "added", 1, 0),
        ("gone.c", None, "deleted", 0, 1),
        ("x y.c", None, "modified", 1, 1),
    ]


@pytest.mark.parametrize("setting", ["diff.noprefix", "diff.mnemonicPrefix"])
def test_other_prefixes(repo, setting):
    repo.stage({"src/new.py": "n\n", "a/b.py": "b\n"})
    patch = repo.git_bytes("-c", f"{setting}=true", "diff", "--cached")
    assert service.patch(patch).change == service.staged(repo.open()).change


def test_a_series_is_one_change_with_the_first_message(repo):
    repo.commit("Start", {"a.py": "1\n"})
    repo.commit("Grüße first\n\nWhy.", {"a.py": "1\n2\n"})
    repo.commit("Second", {"a.py": "1\n2\n3\n"})
    source = service.patch(repo.git_bytes("format-patch", "-2", "--stdout"))
    assert summary(source.change) == [("a.py", None, "modified", 2, 0)]
    assert source.message == "Grüße first\n\nWhy."


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a patch"),
        ("hello\n--- x\n+++ y\n", "not a patch"),
        (PATCH.partition("+++ new")[0], "line 5"),
        (PATCH + "+one more\n", "line 5"),
        (f"From: a\nSubject: =?utf-7?q?+2AA-?=\n\n{PATCH}", "wrongly encoded"),
        ("diff --cc x\n", "combined"),
        (PATCH.replace("@@ -", "\x1b[36m@@ -"), "colour"),
        pytest.param("--- a\n+++ b\n" * 200_001, "200,000 files", id="too-many-files"),
    ],
)
def test_what_is_no_whole_patch_is_refused(text, cause):
    with pytest.raises(CcrepError, match=cause):
        service.patch(text.encode())


@settings(max_examples=40)
@given(before=trees, after=trees)
def test_both_readers_count_as_git_does(tmp_path_factory, before, after):
    repo = Repo.create(tmp_path_factory.mktemp("random") / "repo")
    repo.commit("Start", before)
    repo.stage(dict.fromkeys(before) | after | {"always": "new\n"})
    counted = repo.git("diff", "--cached", "--numstat").split("\n")
    change = service.staged(repo.open()).change
    assert [f"{f.added}\t{f.removed}" for f in change.files] == [
        c.rpartition("\t")[0] for c in counted
    ]
    assert summary(service.patch(repo.git_bytes("diff", "--cached")).change) == summary(change)


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from([*PATCH.split("\n"), "rename to x", "@@ -", '--- "\\9"'])
        | st.text(max_size=5)
    )
)
def test_shuffled_lines_give_a_change_or_a_clear_error(lines):
    with contextlib.suppress(CcrepError):
        change = parse_patch("\n".join(lines))
        assert all(line[0] in " +-" for f in change.files for h in f.hunks for line in h.lines)
