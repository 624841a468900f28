"""NNGen: the message of the training commit whose diff is most like this one."""

from collections.abc import Sequence
from pathlib import Path

from ccrep_core.tasks.designs.archive import Archive, CosineIndex, Lines, lines_of
from ccrep_core.tasks.designs.config import NngenDesign
from ccrep_core.tasks.designs.example import Example
from ccrep_core.tasks.messages.overlap import bleu, grams_of


class Nngen:
    def __init__(self, design: NngenDesign, archive: Archive) -> None:
        self._design, self._archive = design, archive
        self._index = CosineIndex(map(_words, archive.diffs), lambda counts, _: counts)

    def save(self, folder: Path) -> None:
        self._archive.save(folder)

    def predict(self, examples: Sequence[Example]) -> list[list[str]]:
        return [self._messages(_words(lines_of(example))) for example in examples]

    def _messages(self, words: list[str]) -> list[str]:
        grams, (diffs, messages) = grams_of(words), (self._archive.diffs, self._archive.messages)
        places = [place for place, _ in self._index.nearest(words, self._design.neighbours)]
        places.sort(key=lambda place: -bleu(grams_of(_words(diffs[place])), grams))
        return [messages[place] for place in places]


def _words(lines: Lines) -> list[str]:
    return [word for sign, words in lines for word in [*sign.strip(), *words, "<nl>"]]
