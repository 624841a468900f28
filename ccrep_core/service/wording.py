"""What the scores mean, in the same words for every front end."""

from ccrep_core.service.results import DefectRisk, Hotspot, PatchCorrectness


def percent(probability: float) -> str:
    """Never 0% or 100%: no model is that sure."""
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"


def lines_of(spot: Hotspot) -> str:
    return f"{spot.first_line}" + f"-{spot.last_line}" * (spot.last_line > spot.first_line)


def risk_meaning(risk: DefectRisk) -> list[str]:
    among = "this repository's recent commits"
    if risk.among == "training set":
        among = "the changes that ccrep learned from"
    usual = f", which average {percent(risk.usual)}" if risk.usual is not None else ""
    return [
        "The chance that a fix will change its code within a year.",
        f"Riskier than {min(risk.percentile, 99)}% of {among}{usual}.",
    ]


def correctness_meaning(correctness: PatchCorrectness) -> list[str]:
    return [
        "The chance that, as a fix, it is not reverted or fixed again within 90 days.",
        f"{percent(correctness.usual)} is usual for a fix.",
    ]
