"""The text that the language model continues with a subject and a newline."""

from collections.abc import Mapping

from ccrep_core.history.precedent import Precedent
from ccrep_core.tasks.messages.brief import Brief
from ccrep_core.tasks.messages.digest import digest

CUE = "Subject:"

_DIGEST_CHARACTERS = 720
_SUBJECTS = 7
_HINTS = 10


def history_part(precedent: Precedent) -> str:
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


def prompt_parts(brief: Brief, salience: Mapping[str, float]) -> tuple[str, str, str]:
    """The history, the change and the cue. Each is tokenized on its own."""
    hints = " ".join(sorted(salience, key=lambda word: -salience[word])[:_HINTS])
    change = f"Change:\n{digest(brief, salience, _DIGEST_CHARACTERS)}\nWords: {hints}\n"
    return history_part(brief.precedent), change, CUE
