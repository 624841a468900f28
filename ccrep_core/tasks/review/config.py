"""The shape of a trained review model."""

from typing import Literal

from msgspec import Struct

from ccrep_core.models.backbones import Backbone


class ReviewConfig(Struct, frozen=True):
    """CCRep of `width` on the frozen first `layers` of an encoder, with `tokens` a side."""

    backbone: Backbone
    layers: int = 4
    tokens: int = 192
    description_tokens: int = 48
    variant: Literal["token", "line", "hybrid"] = "hybrid"
    width: int = 128
    query_layers: int = 1
    subject_words: int = 4096
