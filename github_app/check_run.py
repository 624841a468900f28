"""A report as a check run."""

from typing import Any

from ccrep_core.service.wording import percent
from github_app.comment import headline, quoted, summary
from github_app.report import Report

NAME = "ccrep"


def conclusion_of(report: Report) -> str:
    """Where there is a threshold, what cannot be checked against it does not pass."""
    rules = report.rules
    if not rules.is_gate:
        return "neutral"
    if report.has_failed or rules.settings.fail_above is None:
        return "failure"
    is_above = report.review and report.review.defect_risk.probability > rules.settings.fail_above
    return "failure" if is_above else "success"


def output_of(report: Report, repository_url: str) -> dict[str, Any]:
    title, blocks = headline(report).capitalize(), [summary(report, repository_url)]
    if (threshold := report.rules.settings.fail_above) is not None:
        blocks.insert(0, f"This check fails above a defect risk of {100 * threshold:g}%.")
    if report.rules.mistake:
        title += "; the settings have a mistake"
        blocks.insert(0, f"**The defaults were used,** because of {quoted(report.rules.mistake)}")
    return {"title": title, "summary": "\n\n".join(blocks), "annotations": _annotations(report)}


def _annotations(report: Report) -> list[dict[str, object]]:
    if report.review is None:
        return []
    risk = report.review.defect_risk
    return [
        {
            "path": spot.path,
            "start_line": spot.first_line,
            "end_line": spot.last_line,
            "annotation_level": "warning" if risk.band == "high" else "notice",
            "title": f"Riskiest hunk {rank} of {len(risk.hotspots)}",
            "message": f"The chance that a fix will change it: {percent(spot.probability)}.",
        }
        for rank, spot in enumerate(risk.hotspots, 1)
    ]
