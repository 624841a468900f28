"""A report as Markdown. Whatever comes from a repository goes into a code span."""

from collections.abc import Iterator
from urllib.parse import quote

from ccrep_core.change.secrets import redact
from ccrep_core.service.results import DefectRisk, Hotspot, PatchCorrectness, Review
from ccrep_core.service.wording import correctness_meaning, lines_of, percent, risk_meaning
from ccrep_core.text import code_span
from github_app.report import Report

MARKER = "<!-- ccrep -->"

_MOST_HOTSPOTS = 3
_LONGEST_SUBJECT, _LONGEST_PATH, _LONGEST_CAUSE = 72, 200, 500


def comment_of(report: Report, repository_url: str | None) -> str:
    return f"{MARKER}\n### ccrep: {headline(report)}\n\n{summary(report, repository_url)}"


def headline(report: Report) -> str:
    if report.review is None:
        return "could not score this" if report.has_failed else "nothing to score"
    risk = report.review.defect_risk
    return f"{risk.band} defect risk"


def summary(report: Report, repository_url: str | None) -> str:
    """Without `repository_url` there are no links."""
    if report.review is None:
        return f"{report.head[:10]} has no score: {quoted(report.cause)}"
    blob_url = repository_url and f"{repository_url}/blob/{report.head}"
    blocks = [
        *_scores(report.review),
        *_read_first(report.review.defect_risk, blob_url),
        *_commit_table(report),
        f"<sub>Scored at {report.head}. Comment `/ccrep` to score again.</sub>",
    ]
    return "\n\n".join(blocks)


def quoted(text: str, longest: int = _LONGEST_CAUSE) -> str:
    return code_span(text if len(text) <= longest else text[: longest - 1] + "…")


def _scores(review: Review) -> Iterator[str]:
    risk, correctness = review.defect_risk, review.patch_correctness
    yield f"**Defect risk: {percent(risk.probability)}.** {' '.join(risk_meaning(risk))}"
    yield "\n".join(f"- {reason}" for reason in risk.reasons)
    if correctness.probability is None:
        yield f"**Patch correctness:** not scored, as {correctness.reason}."
    else:
        meaning = " ".join(correctness_meaning(correctness))
        yield f"**Patch correctness: {_correctness(correctness)}.** {meaning}"


def _read_first(risk: DefectRisk, blob_url: str | None) -> Iterator[str]:
    def place(spot: Hotspot) -> str:
        name = code_span(f"{spot.path[-_LONGEST_PATH:]}:{lines_of(spot)}")
        address = f"{blob_url}/{quote(spot.path)}#L{spot.first_line}-L{spot.last_line}"
        return f"[{name}]({address})" if blob_url else name

    if risk.hotspots:
        yield "**Read first**"
        yield "\n".join(f"1. {place(spot)}" for spot in risk.hotspots[:_MOST_HOTSPOTS])


def _commit_table(report: Report) -> Iterator[str]:
    shown, total = len(report.commits), report.total_commits
    if not shown:
        return
    title = "Each commit" if shown == total else f"{shown} of the {total} commits"
    rows = ["| Commit | Subject | Defect risk | Correctness |", "|---|---|---|---|"]
    for commit in report.commits:
        # A bar ends a cell even inside a code span.
        subject = quoted(redact(commit.subject[:300]), _LONGEST_SUBJECT).replace("|", "\\|")
        # No bands: a commit's is among commits, and would clash with the whole branch's.
        risk = percent(commit.review.defect_risk.probability)
        scores = risk, _correctness(commit.review.patch_correctness)
        rows.append(f"| {' | '.join([commit.sha[:10], subject, *scores])} |")
    yield from [f"<details><summary>{title}</summary>", "\n".join(rows), "</details>"]


def _correctness(correctness: PatchCorrectness) -> str:
    return "n/a" if correctness.probability is None else percent(correctness.probability)
