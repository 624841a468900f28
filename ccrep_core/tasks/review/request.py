"""What is asked of the review models, and what they answer."""

from msgspec import Struct

from ccrep_core.change.model import Change
from ccrep_core.tasks.review.dossier import Dossier


class ReviewRequest(Struct, frozen=True, tag="review"):
    dossiers: tuple[Dossier, ...]


class ScoreRequest(Struct, frozen=True, tag="score"):
    """`Logits` from the features alone. They are cheap enough for a whole history."""

    dossiers: tuple[Dossier, ...]


class VectorRequest(Struct, frozen=True, tag="vector"):
    changes: tuple[Change, ...]


class Logits(Struct, frozen=True, array_like=True):
    """That a change needs a fix, and that it holds if it is one. Neither is yet calibrated on
    the repository's own labels."""

    risk: float
    correctness: float


class Assessment(Struct, frozen=True):
    """`contributions` is how far each feature moved the risk, and `percentile` its place in the
    training set. `hunks` has, for each of the dossier's, the chance that it will need a fix.
    """

    logits: Logits
    percentile: int
    contributions: dict[str, float]
    hunks: tuple[float, ...]
    usual_correctness: float
