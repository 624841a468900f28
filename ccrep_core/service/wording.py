"""What the scores mean, in the same words for every front end."""

from ccrep_core.service.backtesting import Backtest
from ccrep_core.service.results import DefectRisk, Hotspot, PatchCorrectness


def percent(probability: float) -> str:
    """Never 0% or 100%: no model is that sure."""
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"


def lines_of(spot: Hotspot) -> str:
    return f"{spot.first_line}" + f"-{spot.last_line}" * (spot.last_line > spot.first_line)


def risk_meaning(risk: DefectRisk) -> list[str]:
    among = "this repository's recent commits"
    if risk.among == "training set":
        among = "such changes in other projects"
    return [
        "The chance that a fix will change its code within a year.",
        f"Riskier than {min(risk.percentile, 99)}% of {among}.",
        *([] if risk.usual is None else [f"A commit here averages {percent(risk.usual)}."]),
    ]


def correctness_meaning(correctness: PatchCorrectness) -> list[str]:
    where = " here" * (correctness.among == "repository")
    return [
        "The chance that, as a fix, it is not reverted or fixed again within 90 days.",
        f"{percent(correctness.usual)} is usual for a fix{where}.",
    ]


def backtest_summary(result: Backtest) -> str:
    counts = (
        f"Of {result.commits:,} commits, {result.labelled:,} are by people and old enough to judge,"
        f" and {result.defective:,} of those needed a fix within a year."
    )
    return f"{counts} That is {result.reason}." if result.reason else counts


def backtest_rows(result: Backtest) -> list[tuple[str, str, str]]:
    """A measure, its value for the model, and its value for counting added lines."""
    if not (result.model and result.lines_added):
        return []
    model, baseline = (
        (
            "{:.1f} ({:.1f} to {:.1f})".format(
                *(100 * x for x in (ranking.auc, *ranking.auc_interval))
            ),
            *(f"{share:.0%}" for share in ranking.caught_in_a_fifth),
        )
        for ranking in (result.model, result.lines_added)
    )
    names = "AUC (95% interval)", "Caught in 20% of commits", "Caught in 20% of lines"
    error = "Calibration error", f"{result.calibration_error:.3f}", ""
    return [*zip(names, model, baseline, strict=True), error]
