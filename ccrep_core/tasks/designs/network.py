"""What every neural design can do."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor, nn

from ccrep_core.errors import CcrepError
from ccrep_core.models.saved import read_arrays, write_arrays
from ccrep_core.models.search import PAD
from ccrep_core.tasks.designs.example import Example
from ccrep_core.tasks.designs.vocabulary import Vocabulary

Item = TypeVar("Item")

_TUNED_ENCODER = "reader.encoder."


class Network(nn.Module, Generic[Item]):
    """An item is an example as the network reads it. `forward(items)` is their mean loss."""

    vocabulary: Vocabulary

    def batch_size(self) -> int:
        """How many items to answer at once."""
        return 32

    def item(self, example: Example) -> Item:
        raise NotImplementedError

    def length(self, item: Item) -> int:
        """Items of like length are batched together."""
        raise NotImplementedError

    def answer(self, items: Sequence[Item]) -> list[Any]:
        """For each, a logit, or its messages with the best first."""
        raise NotImplementedError

    def predict(self, examples: Sequence[Example]) -> list[Any]:
        return self.answer_all([self.item(example) for example in examples])

    @torch.no_grad()
    def answer_all(self, items: Sequence[Item]) -> list[Any]:
        order = sorted(range(len(items)), key=lambda place: self.length(items[place]))
        answers: dict[int, Any] = {}
        size = self.batch_size()
        for start in range(0, len(order), size):
            places = order[start : start + size]
            answers.update(zip(places, self.answer([items[p] for p in places]), strict=True))
        return [answers[place] for place in range(len(items))]

    def padded(self, rows: Iterable[Sequence[int]], value: int = PAD) -> Tensor:
        """With at least one row and one column."""
        table = [list(row) for row in rows] or [[]]
        width = max(1, *map(len, table))
        device = next(self.parameters()).device
        return torch.tensor([row + [value] * (width - len(row)) for row in table], device=device)

    def save(self, folder: Path) -> None:
        """A tuned encoder is saved apart: when serving, an engine runs it."""
        parts: dict[str, dict[str, Any]] = {}
        for name, tensor in self.state_dict().items():
            part = parts.setdefault("encoder" if name.startswith(_TUNED_ENCODER) else "model", {})
            part[name.removeprefix(_TUNED_ENCODER)] = tensor.cpu().numpy()
        for name, arrays in parts.items():
            write_arrays(folder, name, arrays)
        self.vocabulary.save(folder)

    def load(self, folder: Path) -> None:
        weights = {name: torch.tensor(a) for name, a in read_arrays(folder, "model").items()}
        try:
            self.load_state_dict(weights)
        except RuntimeError:
            raise CcrepError(f"the weights in {folder} do not fit its config.json") from None
