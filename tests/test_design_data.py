"""Rows as people save them, spaced diffs, names and vocabularies."""

import gzip
import json
import lzma
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import change_of, summary

from ccrep_core.change.align import realigned
from ccrep_core.change.spacing import parse_spaced_diff, pieces, unspaced
from ccrep_core.errors import CcrepError
from ccrep_core.tasks.designs.names import Names, name_words
from ccrep_core.tasks.designs.vocabulary import Vocabulary
from ccrep_core.training.designs.data import Data

DIFF = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-café = 1\n+café = 2\n"
ROWS = [
    {"diff": DIFF, "message": "Raise the café price\n\nWhy.", "correct": True, "bug": "x"},
    {"diff": DIFF, "message": "Again", "correct": False, "bug": "y", "split": "test"},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
TABLE = (
    f'Diff,Message,Correct,Split\n"{DIFF}","{ROWS[0]["message"]}",TRUE,\n\n"{DIFF}",Again,0,Test\n'
)


def read(path, content, task="patches", **options):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(row.example, row.split) for row in Data(path, **options).read(task)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl.gz", gzip.compress(LINES.encode())),
        ("a.JSONL.XZ", lzma.compress(LINES.encode())),
        ("a.jsonl", LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig")),
        ("a.jsonl", LINES.replace('"diff"', '"Diff"').encode("utf-16")),
        ("a.jsonl", LINES.encode("cp1252")),
        ("a.csv", TABLE.replace("\n", "\r\n")),
        *(("a.csv", re.sub(",(?! )", separator, TABLE)) for separator in (";", "\t", ", ")),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_saved_file_gives_the_clean_files_rows(name, content, tmp_path):
    clean = read(tmp_path / "clean.jsonl", LINES)
    assert [(e.label, e.added, split) for e, split in clean] == [(1, 1, "train"), (0, 1, "test")]
    assert read(tmp_path / name, content) == clean


@pytest.mark.parametrize(
    ("task", "row", "cause"),
    [
        ("patches", "{oops", "malformed"),
        ("patches", "[1]", "Expected `object`"),
        ("patches", {"diff": DIFF}, "`correct` or `label`"),
        ("patches", {"diff": DIFF, "correct": "maybe"}, "`correct`"),
        ("patches", {"correct": True}, "needs a `diff`"),
        ("patches", {"diff": "hello", "correct": True}, "not a patch"),
        ("patches", {"diff": DIFF, "correct": True, "split": "trian"}, "'trian'"),
        ("messages", {"diff": DIFF, "message": " "}, "needs a `message`"),
    ],
)
def test_a_bad_row_is_reported_with_its_line(task, row, cause, tmp_path):
    with pytest.raises(CcrepError, match=f"line 4 of .*{cause}"):
        read(
            tmp_path / "a.jsonl",
            f"{LINES}\n{row if isinstance(row, str) else json.dumps(row)}",
            task,
        )


def test_rows_are_picked_by_any_field(tmp_path):
    for where in [("bug", "x"), ("correct", "True")]:
        ((example, _),) = read(tmp_path / "a.jsonl", LINES, "messages", where=[where])
        assert example.message == "Raise the café price"


def test_a_row_may_name_a_commit_instead_of_a_diff(repo, tmp_path):
    sha = repo.commit("Add two lines", {"a.py": "a\nb\n"})
    table = f"repo,commit,label\nacme/repo,{sha},1\nacme/repo,{'0' * 39}1,0\n"
    ((example, _),) = read(tmp_path / "a.csv", table, "defects", clones=f"{tmp_path}/{{name}}")
    assert (example.message, example.added, example.label) == ("Add two lines", 2, True)


def test_a_spaced_diff_is_read_as_code():
    change = parse_spaced_diff(
        "mmm a / src / A . java <nl> ppp b / src / A . java <nl> if ( a = = b ) { <nl> "
        '- log . warn ( " so far " , x [ 0 ] ) ; <nl> + <nl> new file mode 100644 <nl> '
        "mmm / dev / null <nl> ppp b / . gitignore <nl> + * . swp <nl>"
    )
    assert summary(change) == [
        ("src/A.java", None, "modified", 1, 1),
        (".gitignore", None, "added", 1, 0),
    ]
    assert change.files[0].hunks[0].lines == [" if (a == b) {", '-log.warn("so far", x[0]);', "+"]


@given(st.text("ab1_ .,:;=<>-/\\'\"`()#\n", max_size=30))
def test_joining_pieces_loses_none_and_fuses_none(text):
    assert pieces(unspaced(" ".join(pieces(text)))) == pieces(text)


@given(
    st.lists(st.sampled_from(["mmm a / x", "ppp b / y", "+ a", "-", "", "index 1", "@@ -1 +1 @@"]))
)
def test_any_spaced_diff_can_be_read(lines):
    change = parse_spaced_diff(" <nl> ".join(lines) + " <nl>")
    assert change.files and change.added <= lines.count("+ a")


def test_indentation_is_no_change_to_a_patch():
    (hunk,) = change_of("a.java", "-  check();", "+if (a)", "+\t\tcheck();", " ").files[0].hunks
    assert realigned(hunk).lines == ["+if (a)", " check();"]


def test_names_become_placeholders_and_come_back():
    words = pieces("class Pool { int idleCount = MAX_SIZE; void close() { while (idleCount) } }")
    names = Names(words)
    assert names.spellings == {
        "<c0>": "Pool",
        "<n0>": "idleCount",
        "<a0>": "MAX_SIZE",
        "<f0>": "close",
    }
    assert names.restore([*map(names.abstract, ["Reset", "idlecount"]), "<n7>"]) == [
        "reset",
        "idleCount",
    ]
    assert name_words("parseHTTPReply_v2") == ["parse", "http", "reply", "v", "2"]


def test_a_word_outside_the_vocabulary_is_known_by_its_place_in_the_source():
    vocabulary, source = Vocabulary.of([["add", "x"], ["add"]], [], 2), ["+", "rare", "rare"]
    assert vocabulary.ids(["add", "rare", "absent", "<end>"], source) == [4, 5 + 1, 1, 1]
    assert vocabulary.spell([4, 6], source) == ["add", "rare"]


def test_a_quote_left_open_loses_no_rows(tmp_path):
    with pytest.raises(CcrepError, match="quotes"):
        read(tmp_path / "a.csv", 'la,label,message\n1,0,"Open\n2,1,Lost\n')
