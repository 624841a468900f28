"""Builds a design, untrained or from its folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from ccrep_core.models.engine import Engine, Graph
from ccrep_core.tasks.designs.archive import Archive
from ccrep_core.tasks.designs.config import (
    CCRepDesign,
    CodisumDesign,
    CopyDesign,
    DefectsDesign,
    LapredictDesign,
    LstmDesign,
    NngenDesign,
    PatchesDesign,
    RetrievalDesign,
    read_design,
)
from ccrep_core.tasks.designs.example import Example
from ccrep_core.tasks.designs.lapredict import Lapredict
from ccrep_core.tasks.designs.nngen import Nngen
from ccrep_core.tasks.designs.retrieval import Retrieval
from ccrep_core.tasks.encoding import Encode, encoder_graph, encoder_on

if TYPE_CHECKING:
    from ccrep_core.tasks.designs.network import Network
    from ccrep_core.tasks.designs.vocabulary import Vocabulary

NetworkDesign = PatchesDesign | DefectsDesign | LstmDesign | CopyDesign | CodisumDesign


class System(Protocol):
    def predict(self, examples: Sequence[Example]) -> list[Any]:
        """For each, a logit, or its messages with the best first."""

    def save(self, folder: Path) -> None: ...


def design_graphs(folder: Path) -> list[Graph]:
    """The part that an engine runs: the encoder, if there is one."""
    design = read_design(folder)
    if not isinstance(design, CCRepDesign):
        return []
    return [encoder_graph(design.backbone, design.layers, None if design.frozen else folder)]


def load_system(folder: Path, engine: Engine, encode: Encode | None = None) -> System:
    """`encode` stands in for the engine's run of the encoder."""
    design = read_design(folder)
    if isinstance(design, LapredictDesign):
        return Lapredict.load(folder)
    if isinstance(design, NngenDesign):
        return Nngen(design, Archive.load(folder))
    if isinstance(design, RetrievalDesign):
        return Retrieval.load(design, folder)
    from ccrep_core.tasks.designs.vocabulary import Vocabulary

    for graph in design_graphs(folder):
        encode = encode or encoder_on(engine, graph)
    network = new_network(design, Vocabulary.load(folder), encode)
    network.load(folder)
    return network.to(engine.device).eval()


def new_network(
    design: NetworkDesign, words: "Vocabulary | Sequence[Example]", encode: Encode | None
) -> "Network[Any]":
    """`words` is its vocabulary, or the examples to draw one from."""
    from ccrep_core.tasks.designs.classifying import Classifier
    from ccrep_core.tasks.designs.codisum import Summarizer
    from ccrep_core.tasks.designs.generating import Generator
    from ccrep_core.tasks.designs.vocabulary import Vocabulary

    kind: Any = Generator if design.task == "messages" else Classifier
    if isinstance(design, CodisumDesign):
        kind = Summarizer
    vocabulary = words if isinstance(words, Vocabulary) else kind.vocabulary_of(design, words)
    return kind(design, vocabulary, encode)
