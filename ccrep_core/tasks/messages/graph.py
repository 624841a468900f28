"""The message model as a graph that an engine can run."""

from pathlib import Path
from typing import TYPE_CHECKING

from ccrep_core.hashing import fingerprint
from ccrep_core.models.backbones import fetch_verified
from ccrep_core.models.engine import Graph, source_key
from ccrep_core.models.saved import read_arrays, read_config
from ccrep_core.tasks.messages.config import MessagesConfig

if TYPE_CHECKING:
    from torch import nn


def decoder_graph(folder: Path) -> Graph:
    config = read_config(folder, MessagesConfig)

    def build() -> "nn.Module":
        import torch

        from ccrep_core.models.adapter import load_trained, with_adapter
        from ccrep_core.models.tree_decoder import TREE_ATTENTION, TreeDecoder

        backbone = fetch_verified(config.backbone)
        model = with_adapter(backbone, config.rank, config.layers, torch.float32, TREE_ATTENTION)
        load_trained(model, read_arrays(folder, "adapter"))
        return TreeDecoder(model.merge_and_unload())

    weights = fingerprint(folder / "config.json", folder / "adapter.safetensors")
    key = f"{weights}-{source_key('tree_decoder.py')}"
    return Graph("message", key, build, config.backbone, quantize=True, is_decoder=True)
