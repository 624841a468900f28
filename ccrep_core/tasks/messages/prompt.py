"""The text that the language model continues with a subject and a newline."""

from collections.abc import Mapping

from ccrep_core.history.precedent import Precedent
from ccrep_core.tasks.messages.brief import Brief
from ccrep_core.tasks.messages.digest import digest

CUE = "Subject:"
DIGEST_CHARACTERS = 720

_SUBJECTS = 7
_HINTS = 10


def history_part(precedent: Precedent) -> str:
    """Comes first, so that a subject can also be scored against it alone, without the change."""
    labelled: dict[str, str] = {}
    similar = [(subject, f"like{min(int(10 * score), 9)}") for subject, score in precedent.similar]
    for candidates, most in [
        (similar, 4),
        ([(subject, "author") for subject in precedent.same_author[:2]], 6),
        ([(subject, "files") for subject in precedent.same_files], _SUBJECTS),
        ([(subject, "recent") for subject in precedent.recent], _SUBJECTS),
    ]:
        for subject, label in candidates:
            if subject and len(labelled) < most:
                labelled.setdefault(subject[:90], label)
    return "".join(f"{label}: {subject}\n" for subject, label in reversed(labelled.items()))


def change_part(
    brief: Brief, salience: Mapping[str, float], characters: int = DIGEST_CHARACTERS
) -> str:
    hints = sorted(salience, key=lambda word: -salience[word])[:_HINTS]
    return f"Change:\n{digest(brief, salience, characters)}\nWords: {' '.join(hints)}\n"
