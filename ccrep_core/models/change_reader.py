"""CCRep with the heads that ccrep ships, on top of a frozen encoder."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ccrep_core.models.layout import Layout, Side, lay_out
from ccrep_core.models.query_back import Branch, Variant, mean, query_back
from ccrep_core.models.verdicts import Verdicts

_DROPOUT = 0.1


class ChangeReader(nn.Module):
    """Predicting the subject's words, a label that every commit has, is what shapes the vector."""

    centre: Tensor
    spread: Tensor
    word_prior: Tensor

    def __init__(self, inputs: int, variant: Variant, width: int, layers: int, words: int) -> None:
        super().__init__()
        # An encoder's few outlying dimensions would otherwise drown the rest.
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))
        self.register_buffer("word_prior", torch.zeros(words))
        self.project = nn.Sequential(nn.Linear(inputs, width), nn.LayerNorm(width))
        branch = Branch(width, 2 * width, layers, _DROPOUT, _DROPOUT)
        self.query_back = query_back(variant, branch, branch, _DROPOUT)
        self.describe = nn.Sequential(nn.Dropout(0.3), nn.Linear(inputs, 32), nn.ReLU())
        self.words = nn.Linear(width, words, bias=False)
        self.outcomes = nn.Sequential(nn.Dropout(0.3), nn.Linear(width + 32, 2))
        for parameter in (*self.words.parameters(), *self.outcomes.parameters()):
            nn.init.zeros_(parameter)  # Both heads correct a baseline, so they start at nothing.

    def forward(self, code: Tensor, description: Tensor, *tables: Tensor) -> Verdicts[Tensor]:
        # code: [N, D], packed; description: [B, D]; tables: a Layout's
        layout = Layout(*tables)
        code = (code - self.centre) / self.spread
        described = self.describe((description - self.centre) / self.spread)
        vector = self.query_back(self.project(code), layout)
        changed = mean(code.index_select(0, layout.flagged), layout.flagged_groups)
        shift = mean(code, layout.after) - mean(code, layout.before)
        outcomes = self.outcomes(torch.cat([vector, described], dim=1))
        words = (self.word_prior + self.words(vector)).log_softmax(-1) - self.word_prior
        return Verdicts(vector, torch.cat([changed, shift], dim=1), words, outcomes)

    def example(self) -> list[tuple[Tensor, Sequence[int]]]:
        def side(*pairs: int) -> Side:
            return Side(np.array(pairs), np.array(pairs) > 0, np.array(pairs))

        layout = lay_out([(side(0, 1, 1, 2), side(0, 1, 2, 2, 3)), (side(0, 1), side(0, 1, 0))])
        inputs = [torch.zeros(14, len(self.centre)), torch.zeros(2, len(self.centre))]
        return [
            *((tensor, [0]) for tensor in inputs),
            *((torch.tensor(table), range(table.ndim)) for table in layout),
        ]
