"""Each design's settings. `docs/papers.md` explains them; the presets give the papers' values."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from ccrep_core.models.backbones import Backbone
from ccrep_core.models.saved import read_config

Task = Literal["messages", "defects", "patches"]
Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Width = Annotated[int, Meta(ge=4, multiple_of=4)]  # Query back has four heads.
Length = Annotated[int, Meta(ge=8, le=8192)]


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="design"):
    @property
    def task(self) -> Task:
        return "messages"


class NeuralDesign(Settings, frozen=True, kw_only=True):
    epochs: Annotated[float, Meta(gt=0)]
    rate: Annotated[float, Meta(gt=0)]
    batch: Count = 32
    micro_batch: Count = 4
    optimizer: Literal["adam", "rmsprop"] = "adam"
    weight_decay: Share = 0
    halve_at: tuple[float, ...] = ()
    decay_share: Share = 0
    patience: Count | None = None
    validation_rows: Count | None = None
    precision: Literal["auto", "no", "bf16", "fp16"] = "auto"
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    least_uses: Count = 2


class CCRepDesign(NeuralDesign, frozen=True, kw_only=True):
    backbone: Backbone = Backbone("microsoft/codebert-base")
    layers: Count = 12
    frozen: bool = False
    variant: Literal["token", "line", "hybrid", "none"]
    tokens: Length
    lines: Count | None
    diff_tokens: Length = 512
    context: Annotated[int, Meta(ge=0)] = 3
    width: Width | None = None
    feed_forward: Count = 1024
    token_layers: Count = 2
    token_dropout: Share = 0.3
    token_back_dropout: Share = 0.2
    line_layers: Count = 2
    line_dropout: Share = 0.3
    line_back_dropout: Share = 0.2
    merge: Literal["sum", "concatenate"] = "sum"
    merge_dropout: Share = 0.3


class ClassifierDesign(CCRepDesign, frozen=True, kw_only=True):
    pooling: Literal["first", "mean"] = "first"
    head_width: Count = 512
    head_dropout: Share = 0.5


class PatchesDesign(ClassifierDesign, frozen=True, kw_only=True, tag="patches"):
    @property
    def task(self) -> Task:
        return "patches"


class DefectsDesign(ClassifierDesign, frozen=True, kw_only=True, tag="defects"):
    message_words: Count = 256
    embedding: Count = 128
    filters: Count = 64

    @property
    def task(self) -> Task:
        return "defects"


class GeneratorDesign(CCRepDesign, frozen=True, kw_only=True):
    decoder_width: Width | None = None
    decoder_layers: Count
    decoder_dropout: Share = 0.1
    embedding: Count
    attention: Count | None
    message_length: Count
    beams: Count = 5
    steps: Count = 50


class LstmDesign(GeneratorDesign, frozen=True, kw_only=True, tag="lstm"):
    pass


class CopyDesign(GeneratorDesign, frozen=True, kw_only=True, tag="copy"):
    heads: Count = 8
    placeholders: bool = True
    stem_verbs: bool = True


class CodisumDesign(NeuralDesign, frozen=True, kw_only=True, tag="codisum"):
    semantics: Literal["aligned", "apart", "none"] = "aligned"
    copying: bool = True
    tokens: Length = 200
    name_words: Count = 5
    message_length: Count = 20
    width: Count = 128
    layers: Count = 3
    embedding: Count = 150
    sign_embedding: Count = 50
    attention: Count = 64
    dropout: Share = 0.1


class NngenDesign(Settings, frozen=True, kw_only=True, tag="nngen"):
    neighbours: Count = 5


class RetrievalDesign(Settings, frozen=True, kw_only=True, tag="retrieval"):
    neighbours: Count = 20
    queries: Count = 16_000


class LapredictDesign(Settings, frozen=True, kw_only=True, tag="lapredict"):
    @property
    def task(self) -> Task:
        return "defects"


Design = (
    PatchesDesign
    | DefectsDesign
    | LstmDesign
    | CopyDesign
    | CodisumDesign
    | NngenDesign
    | RetrievalDesign
    | LapredictDesign
)


def is_design(folder: Path) -> bool:
    """Whether the folder holds one of these, rather than a model like the shipped ones."""
    return "design" in read_config(folder, dict[str, object])


def read_design(folder: Path) -> Design:
    return read_config(folder, Design)  # type: ignore[arg-type]
