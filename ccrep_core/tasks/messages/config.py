"""The shape of a trained message model."""

from msgspec import Struct

from ccrep_core.models.backbones import Backbone


class MessagesConfig(Struct, frozen=True):
    """A causal language model with a LoRA adapter of `rank` on its top `layers`."""

    backbone: Backbone
    rank: int = 16
    layers: int = 24
