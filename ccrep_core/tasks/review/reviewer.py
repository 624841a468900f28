"""The review models at work."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ccrep_core.change.excerpt import excerpt
from ccrep_core.change.model import Change
from ccrep_core.hashing import fingerprint
from ccrep_core.models.calibration import percentile_of
from ccrep_core.models.engine import Engine, Graph, Run, source_key
from ccrep_core.models.saved import read_arrays, read_config
from ccrep_core.models.trees import Array, sigmoid
from ccrep_core.models.verdicts import Verdicts
from ccrep_core.tasks.encoding import encoder_graph, encoder_on
from ccrep_core.tasks.review.config import ReviewConfig
from ccrep_core.tasks.review.dossier import EXCERPT_CHARACTERS, Dossier
from ccrep_core.tasks.review.features import hunk_features
from ccrep_core.tasks.review.heads import Features, Heads
from ccrep_core.tasks.review.reading import Reader, Reading, reader_inputs
from ccrep_core.tasks.review.request import Assessment, Logits

if TYPE_CHECKING:
    from torch import nn


def review_graphs(folder: Path) -> tuple[Graph, Graph]:
    """The frozen encoder, and CCRep on top of it."""
    config = read_config(folder, ReviewConfig)

    def build() -> "nn.Module":
        import torch

        from ccrep_core.models.change_reader import ChangeReader

        arrays = read_arrays(folder, "ccrep")
        sizes = config.variant, config.width, config.query_layers, config.subject_words
        reader = ChangeReader(len(arrays["centre"]), *sizes)
        reader.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        return reader

    weights = fingerprint(folder / "config.json", folder / "ccrep.safetensors")
    code = source_key("change_reader.py", "query_back.py")
    return encoder_graph(config.backbone, config.layers), Graph("CCRep", f"{weights}-{code}", build)


class Reviewer:
    def __init__(self, folder: Path, engine: Engine) -> None:
        self._folder, self._engine = folder, engine

    @cached_property
    def heads(self) -> Heads:
        return Heads.load(self._folder)

    @cached_property
    def _networks(self) -> tuple[Reader, Run]:
        """Loaded at first need: scoring a history does without them."""
        encoder, ccrep = review_graphs(self._folder)
        reader = Reader(read_config(self._folder, ReviewConfig), encoder_on(self._engine, encoder))
        return reader, self._engine.load(ccrep)

    def read(self, changes: Sequence[tuple[Change, str]]) -> list[Reading]:
        reader = self._networks[0]
        return reader.read([reader.tokenize(*change) for change in changes])

    def verdicts(self, changes: Sequence[tuple[Change, str]]) -> Verdicts[Array]:
        return self.verdicts_on(self.read(changes))

    def verdicts_on(self, readings: Sequence[Reading]) -> Verdicts[Array]:
        return Verdicts(*map(self._engine.to_numpy, self._networks[1](*reader_inputs(readings))))

    def vectors(self, changes: Sequence[Change]) -> Array:
        excerpts = (excerpt(change, EXCERPT_CHARACTERS, context=2) for change in changes)
        return self.verdicts([(part, "") for part in excerpts]).vector

    def score(self, dossiers: Sequence[Dossier]) -> list[Logits]:
        heads, features = self.heads, Features(dossiers)
        columns = heads.risk_logits(features).tolist(), heads.holding(features).tolist()
        return list(map(Logits, *columns))

    def assess(self, dossiers: Sequence[Dossier]) -> list[Assessment]:
        heads, features = self.heads, Features(dossiers)
        verdicts = self.verdicts([(dossier.change, dossier.description) for dossier in dossiers])
        risks = heads.risk_logits(features, verdicts.outcomes)
        vectors = np.hstack([verdicts.vector, verdicts.pooled])
        correctness = heads.correctness_logits(features, verdicts.outcomes, vectors)
        return [
            Assessment(
                logits=Logits(float(risks[row]), float(correctness[row])),
                percentile=percentile_of(
                    risks[row],
                    heads.range_quantiles if dossier.commits > 1 else heads.commit_quantiles,
                ),
                contributions=heads.contributions(features, row),
                hunks=self._hunk_odds(dossier),
                usual_correctness=float(heads.usual_correctness),
            )
            for row, dossier in enumerate(dossiers)
        ]

    def _hunk_odds(self, dossier: Dossier) -> tuple[float, ...]:
        rows = np.array([hunk_features(dossier, hunk) for hunk in dossier.hunks])
        return tuple(sigmoid(self.heads.hunks(rows)).tolist()) if dossier.hunks else ()


def prepared_reviewer(folder: Path, engine: Engine) -> Reviewer:
    """For training and measuring, which run the model in their own process."""
    for graph in review_graphs(folder):
        engine.prepare(graph)
    return Reviewer(folder, engine)
