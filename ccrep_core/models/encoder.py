"""The pretrained encoder that both sides of a change share."""

from pathlib import Path

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel


class Encoder(nn.Module):
    """Any Hugging Face encoder, cut to its first `layers`."""

    def __init__(self, folder: Path, layers: int) -> None:
        super().__init__()
        config = AutoConfig.from_pretrained(folder)
        config.num_hidden_layers = min(layers, config.num_hidden_layers)
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[: config.num_hidden_layers]
        self.model = AutoModel.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            use_safetensors=True,
        )
        self.model.pooler = None  # Nothing reads it, and several processes cannot train around it.

    def forward(self, ids: Tensor, real: Tensor) -> tuple[Tensor]:
        # ids: [S, T]; real: [S, T], 1 for a token and 0 for padding
        return (self.model(input_ids=ids, attention_mask=real).last_hidden_state,)  # [S, T, D]

    def example(self) -> list[tuple[Tensor, list[int]]]:
        return [(torch.ones(2, 9, dtype=torch.long), [0, 1]) for _ in range(2)]
