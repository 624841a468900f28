"""LAPredict: logistic regression on the number of added lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ccrep_core.models.saved import read_arrays, write_arrays
from ccrep_core.models.trees import Array
from ccrep_core.tasks.designs.example import Example


@dataclass(frozen=True)
class Lapredict:
    line: Array  # The slope and the intercept.

    @classmethod
    def load(cls, folder: Path) -> "Lapredict":
        return cls(read_arrays(folder, "model")["line"])

    def save(self, folder: Path) -> None:
        write_arrays(folder, "model", {"line": self.line})

    def predict(self, examples: Sequence[Example]) -> list[float]:
        return [float(self.line @ [example.added, 1]) for example in examples]
