"""What is asked of the review models, and what they answer."""

from msgspec import Struct

from ccrep_core.tasks.review.dossier import Dossier


class ReviewRequest(Struct, frozen=True, tag="review"):
    dossiers: tuple[Dossier, ...]


class ScoreRequest(Struct, frozen=True, tag="score"):
    """Risk logits from the features alone. They are cheap enough for a whole history."""

    dossiers: tuple[Dossier, ...]


class Assessment(Struct, frozen=True):
    """`risk` is a logit, before any calibration on the repository's own labels.

    `contributions` is how far each feature moved it, and `percentile` its place in the training
    set. `hunks` has, for each of the dossier's, the chance that it will need a fix.
    """

    risk: float
    percentile: int
    contributions: dict[str, float]
    hunks: tuple[float, ...]
    correctness: float
    usual_correctness: float
