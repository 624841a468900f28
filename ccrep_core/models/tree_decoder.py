"""One step of a causal language model over a tree of continuations.

All candidates share one key-value cache, and a mask shows each token only its own ancestors. The
prompt is thus read and stored once, however many candidates there are.
"""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface

TREE_ATTENTION = "ccrep_tree"


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor,
    *,
    scaling: float,
    past: tuple[Tensor, ...],
    produced: list[Tensor],
    **_unused: Any,
) -> tuple[Tensor, None]:
    # query: [1, H, T, D]; key, value: [1, G, T, D]; past: [1, G, P, D] each; mask: [1, 1, T, P + T]
    produced += [key, value]
    past_key, past_value = past[2 * module.layer_idx : 2 * module.layer_idx + 2]
    key, value = torch.cat([past_key, key], dim=2), torch.cat([past_value, value], dim=2)
    fused = nn.functional.scaled_dot_product_attention
    return fused(query, key, value, mask, scale=scaling, enable_gqa=True).transpose(1, 2), None


AttentionInterface.register(TREE_ATTENTION, _attend)


class TreeDecoder(nn.Module):
    """Wraps a Llama-like model that was loaded with `attn_implementation=TREE_ATTENTION`."""

    def __init__(self, language_model: Any) -> None:
        super().__init__()
        self.body, self.head = language_model.model, language_model.lm_head

    def forward(
        self, ids: Tensor, positions: Tensor, mask: Tensor, wanted: Tensor, *past: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Log-probabilities after the `wanted` tokens, and every layer's new keys and values.

        ids, positions: [T]; mask: [T, P + T], added to the scores; past: keys, values, keys, ...
        """
        produced: list[Tensor] = []
        hidden = self.body(
            input_ids=ids[None],
            position_ids=positions[None],
            attention_mask=mask[None, None],
            use_cache=False,
            past=past,
            produced=produced,
        ).last_hidden_state
        logits = self.head(hidden.index_select(1, wanted))[0]
        return logits.float().log_softmax(-1), torch.cat(produced)  # [K, V], [2 * layers, G, T, D]

    def example(self) -> list[tuple[Tensor, list[int]]]:
        config = self.body.config
        shape = 1, config.num_key_value_heads, 7, config.hidden_size // config.num_attention_heads
        return [
            (torch.arange(5), [0]),
            (torch.arange(5), [0]),
            (torch.zeros(5, 12), [0, 1]),
            (torch.arange(2), [0]),
            *((torch.zeros(shape), [2]) for _ in range(2 * config.num_hidden_layers)),
        ]
