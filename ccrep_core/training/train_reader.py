"""Trains CCRep on cached encodings: to name a subject's words, and to correct the trees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from ccrep_core.models.change_reader import ChangeReader
from ccrep_core.models.trees import Array
from ccrep_core.models.verdicts import Verdicts
from ccrep_core.tasks.review.config import ReviewConfig
from ccrep_core.tasks.review.reading import Reader, Reading, Tokenized, reader_inputs, word_slots
from ccrep_core.training.trainer import Schedule, fit


@dataclass(frozen=True)
class Targets:
    """For each change. `labels` and `offsets` are `[rows, 2]`; an unknown label is NaN."""

    subjects: Sequence[str]
    labels: Array
    offsets: Array
    weights: Array


class ReaderLoss(nn.Module):
    def __init__(
        self, reader: ChangeReader, read: Callable[[list[int]], list[Reading]], targets: Targets
    ) -> None:
        super().__init__()
        self.reader, self._read, self._targets = reader, read, targets
        self.bags = [word_slots(text, reader.words.out_features) for text in targets.subjects]

    def forward(self, places: list[int]) -> Tensor:
        verdicts = run_reader(self.reader, self._read(places))
        bags = np.zeros(verdicts.words.shape, np.float32)
        for row, place in enumerate(places):
            bags[row, self.bags[place]] = 1 / max(len(self.bags[place]), 1)
        targets = self._targets
        labels, offsets, weights, shares = (
            torch.tensor(array, dtype=torch.float32, device=verdicts.words.device)
            for array in (
                targets.labels[places],
                targets.offsets[places],
                targets.weights[places, None] / targets.weights.mean(),
                bags,
            )
        )
        outcomes = nn.functional.binary_cross_entropy_with_logits(
            offsets + verdicts.outcomes, labels.nan_to_num(), weights * ~labels.isnan()
        )
        words = verdicts.words + self.reader.word_prior
        return nn.functional.cross_entropy(words, shares) + 2 * outcomes


def run_reader(reader: ChangeReader, readings: Sequence[Reading]) -> Verdicts[Tensor]:
    device = reader.centre.device
    code, described, *tables = (torch.as_tensor(a, device=device) for a in reader_inputs(readings))
    return reader(code.float(), described.float(), *tables)


def train_reader(
    config: ReviewConfig,
    frozen: Reader,
    changes: Sequence[Tokenized],
    targets: Targets,
    schedule: Schedule,
    checkpoint: Path,
    accelerator: Accelerator,
) -> ChangeReader:
    rows = range(len(targets.subjects))
    tokens = np.concatenate([one.code for one in frozen.read(changes[:: len(rows) // 200 + 1])])
    torch.manual_seed(schedule.seed)
    reader = ChangeReader(
        tokens.shape[1], config.variant, config.width, config.query_layers, config.subject_words
    )
    loss = ReaderLoss(reader, lambda places: frozen.read([changes[p] for p in places]), targets)
    uses = np.bincount(np.concatenate(loss.bags).astype(int), minlength=config.subject_words) + 1
    with torch.no_grad():
        reader.centre.copy_(torch.tensor(tokens.mean(axis=0, dtype=np.float32)))
        reader.spread.copy_(torch.tensor(tokens.std(axis=0, dtype=np.float32) + 1e-3))
        reader.word_prior.copy_(torch.tensor(np.log(uses / uses.sum())))
    fit(loss, rows, schedule, checkpoint, accelerator)
    return reader
