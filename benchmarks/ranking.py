"""What each of the ranker's signals is worth, on the repositories that were set aside.

    python benchmarks/ranking.py --data ROWS

Each line's ranker is fitted in five folds, with the signals of the lines above it as well.
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import click

from ccrep_core.folders import WEIGHTS
from ccrep_core.models.engine import choose_engine
from ccrep_core.tasks.messages.ranking import Ranker
from ccrep_core.training.mine_messages import MessageRow
from ccrep_core.training.rows import read_mined
from ccrep_core.training.train_messages import contests_of
from ccrep_core.training.train_ranker import Contest, fit_overlap, fit_ranker

FOLDS = 5
STEPS = {
    "The likeliest draft": ["mean_odds"],
    "+ agreement among the drafts": ["agreement"],
    "+ salient words": ["expected_overlap", "mean_salience"],
    "+ similar commits' subjects": ["like_similar", "copied"],
    "+ CCRep's vector": ["ccrep", "ccrep_verb"],
}


def rouge_l(contests: Sequence[Contest], names: Sequence[str] | None, for_truth: bool) -> float:
    scores = []
    for fold in range(FOLDS):
        seen = [contest for place, contest in enumerate(contests) if place % FOLDS != fold]
        ranker = fit_ranker(seen) if for_truth else Ranker(fit_overlap(seen, names), {})
        for contest in contests[fold::FOLDS]:
            best = max(contest.candidates, key=lambda pair: ranker(pair[0]).worth, default=({}, 0))
            scores.append(best[1])
    return 100 * fmean(scores)


def report(contests: Sequence[Contest]) -> None:
    names: list[str] = []
    for step, added in STEPS.items():
        names += added
        print(f"{step} | {rouge_l(contests, names, False):.1f}")
    print(f"+ all other signals | {rouge_l(contests, None, False):.1f}")
    print(f"+ preferring what is likely true | {rouge_l(contests, None, True):.1f}")
    best = fmean(max((score for _, score in c.candidates), default=0) for c in contests)
    print(f"The best candidate, with hindsight | {100 * best:.1f}")


@click.command(help=__doc__)
@click.option("--data", required=True, type=Path, help="The output of `ccrep mine`.")
def main(data: Path) -> None:
    rows = read_mined(data, "messages", "valid", MessageRow)
    report(contests_of(rows, choose_engine(), WEIGHTS / "messages"))


if __name__ == "__main__":
    main()
