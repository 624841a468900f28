"""Whatever a repository holds, the rendered comment has the same elements."""

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ccrep_core.service.results import DefectRisk, Hotspot, PatchCorrectness, Review
from ccrep_core.settings import Settings
from ccrep_core.text import code_span
from github_app.comment import comment_of
from github_app.report import CommitReview, Report, Rules

PIECES = [
    "`",
    "``",
    "|",
    "\\",
    "\n",
    "\r",
    " ",
    "@all",
    "#1",
    "<b>",
    "</details>",
    "](x)",
    ")",
    "*",
    "\u202e",
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


def outside_code(path, subject):
    risk = DefectRisk(
        0.3,
        "high",
        95,
        [f"{code_span(path)} needed 2 fixes"],
        [Hotspot(path, 1, 2, 0.1)],
        "repository",
        0.1,
    )
    review = Review("", risk, PatchCorrectness(0.8, None, 0.9, "repository"), [], "complete")
    scored = Report(
        "a" * 40, Rules(Settings()), review, [CommitReview("b" * 40, subject, review)], 1
    )
    failed = Report("a" * 40, Rules(Settings()), cause=subject, has_failed=True)
    text = "\n\n".join(comment_of(report, "https://example.com/a/b") for report in (scored, failed))
    blocks = MarkdownIt("commonmark").enable("table").parse(text)
    tokens = [token for block in blocks for token in block.children or [block]]
    return [(token.type, "" if token.type == "code_inline" else token.content) for token in tokens]


@given(TEXTS, TEXTS)
def test_paths_and_subjects_stay_text(path, subject):
    assert outside_code(path, subject) == outside_code("a.py", "Fix it")
