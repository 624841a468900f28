"""CCRep as the paper has it: from a change to its vector, and to the rows of its diff."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn
from transformers import AutoConfig

from ccrep_core.change.align import realigned
from ccrep_core.change.excerpt import excerpt
from ccrep_core.change.model import Change
from ccrep_core.errors import CcrepError
from ccrep_core.models.backbones import fetch, fetch_verified, load_tokenizer
from ccrep_core.models.encoder import Encoder
from ccrep_core.models.layout import LINE_TOKENS, Layout, Side, lay_out
from ccrep_core.models.query_back import Branch, query_back
from ccrep_core.models.trees import Array
from ccrep_core.tasks.designs.config import CCRepDesign
from ccrep_core.tasks.designs.example import diff_words
from ccrep_core.tasks.encoding import Encode, encode_by_length
from ccrep_core.tasks.sides import SideMaker

_CHARACTERS_A_TOKEN = 10  # Generous, and for both sides: the tokens make the real cut.
_TUNED_TOKENS = 2048


class Tokens(NamedTuple):
    """`starts` is where in `diff` each of the `words` begins. A part that is not read is empty."""

    sides: tuple[Side, ...]
    diff: Array
    words: list[str]
    starts: list[int]


class Read(NamedTuple):
    vector: Tensor  # [B, V]; V is 0 without query back
    rows: Tensor  # [B, T, W]: the diff's; T is 0 where it is not read
    padding: Tensor  # [B, T], True where padded


class Tokenizer:
    def __init__(self, design: CCRepDesign) -> None:
        self._design, self.bpe = design, load_tokenizer(fetch(design.backbone))
        self._maker = SideMaker(
            self.bpe, design.tokens, lines=design.lines, line_tokens=LINE_TOKENS
        )
        self.word_ids = lru_cache(1 << 16)(self._maker.line)

    def __call__(self, change: Change) -> Tokens:
        design = self._design
        if design.task == "patches":
            files = (replace(f, hunks=tuple(map(realigned, f.hunks))) for f in change.files)
            change = Change(tuple(files))
        characters = _CHARACTERS_A_TOKEN * max(design.tokens, design.diff_tokens)
        change = excerpt(change, characters, context=design.context)
        sides = () if design.variant == "none" else self._maker.sides(change)
        if sides and design.task != "messages":
            return Tokens(sides, np.zeros(0, np.int64), [], [])
        # A patch's paths tell which tool made it, so classifiers are shown none.
        words = diff_words(change, paths=design.task == "messages")
        ids: list[int] = []
        starts, room = [], design.diff_tokens - len(self._maker.framed([]))
        for word in words:
            if len(ids) + len(self.word_ids(word)) > room:
                break
            starts.append(len(self._maker.opening) + len(ids))
            ids += self.word_ids(word)
        return Tokens(sides, self._maker.framed(ids), words[: len(starts)], starts)


class Reader(nn.Module):
    """With no `encode`, it holds the encoder itself, to be trained with the rest."""

    centre: Tensor
    spread: Tensor

    def __init__(self, design: CCRepDesign, encode: Encode | None) -> None:
        super().__init__()
        self.tokenize, self._encode = Tokenizer(design), encode or self._encode_here
        self.encoder = None if encode else Encoder(fetch_verified(design.backbone), design.layers)
        inputs = _hidden_size(design)
        self.width = width = design.width or inputs
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))
        self.project: nn.Module = nn.Identity()
        if design.width:
            self.project = nn.Sequential(nn.Linear(inputs, width), nn.LayerNorm(width))
        self.query_back, self.vector_width = None, 0
        if design.variant != "none":
            d, is_joined = design, design.variant == "hybrid" and design.merge == "concatenate"
            self.query_back = query_back(
                design.variant,
                Branch(
                    width, d.feed_forward, d.token_layers, d.token_dropout, d.token_back_dropout
                ),
                Branch(width, d.feed_forward, d.line_layers, d.line_dropout, d.line_back_dropout),
                None if is_joined else design.merge_dropout,
            )
            self.vector_width = width * (1 + is_joined)

    def standardize(self, changes: Sequence[Tokens]) -> None:
        """A frozen encoder's few outlying dimensions would otherwise drown the rest."""
        code = self._encoded(changes)
        self.centre.copy_(code.mean(0))
        self.spread.copy_(code.std(0) + 1e-3)

    def forward(self, changes: Sequence[Tokens]) -> Read:
        rows = self.project(self._encoded(changes).sub_(self.centre).div_(self.spread))
        lengths = torch.tensor([len(change.diff) for change in changes])
        code, diffs = rows.split([len(rows) - int(lengths.sum()), int(lengths.sum())])
        vector = rows.new_zeros(len(changes), 0)
        if self.query_back:
            tables = lay_out([(change.sides[0], change.sides[1]) for change in changes])
            layout = Layout(*(torch.as_tensor(table, device=rows.device) for table in tables))
            vector = self.query_back(code, layout)
        padding = (torch.arange(int(lengths.max())) >= lengths[:, None]).to(rows.device)
        padded = diffs.new_zeros(*padding.shape, self.width).index_put((~padding,), diffs)
        return Read(vector, padded, padding)

    def _encoded(self, changes: Sequence[Tokens]) -> Tensor:
        """Every side's rows, then every diff's, end to end."""
        sides = [side.ids for change in changes for side in change.sides]
        rows = self._encode(sides + [change.diff for change in changes if len(change.diff)])
        packed = torch.cat(rows) if self.encoder else torch.from_numpy(np.concatenate(rows))
        return packed.to(self.centre.device).float()

    def _encode_here(self, sequences: Sequence[Array]) -> list[Tensor]:
        def run(*inputs: Array) -> Tensor:
            assert self.encoder is not None
            return self.encoder(*(torch.as_tensor(a, device=self.centre.device) for a in inputs))[0]

        return encode_by_length(run, sequences, _TUNED_TOKENS)


def _hidden_size(design: CCRepDesign) -> int:
    config = AutoConfig.from_pretrained(fetch(design.backbone))
    # RoBERTa's positions start after its padding id.
    most = config.max_position_embeddings - 2 * config.model_type.endswith("roberta")
    if max(design.tokens, design.diff_tokens) > most:
        raise CcrepError(
            f"{design.backbone.name} reads {most} tokens; lower tokens and diff_tokens"
        )
    return config.hidden_size
