"""A causal language model with a low-rank adapter."""

from collections.abc import Mapping
from pathlib import Path

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM

from ccrep_core.models.trees import Array

_PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]


def with_adapter(
    folder: Path, rank: int, layers: int, dtype: torch.dtype, attention: str
) -> PeftModel:
    """The backbone in `folder`, with a new adapter on its top `layers`."""
    model = AutoModelForCausalLM.from_pretrained(
        folder, dtype=dtype, attn_implementation=attention, use_safetensors=True
    )
    depth = model.config.num_hidden_layers
    config = LoraConfig(
        r=rank,
        lora_alpha=2 * rank,
        target_modules=_PROJECTIONS,
        layers_to_transform=list(range(max(depth - layers, 0), depth)),
    )
    adapted = get_peft_model(model, config)
    assert isinstance(adapted, PeftModel)
    return adapted


def trained_arrays(model: torch.nn.Module) -> dict[str, Array]:
    """What training changed, in half precision to keep the shipped files small."""
    parameters = model.named_parameters()
    return {name: p.detach().half().cpu().numpy() for name, p in parameters if p.requires_grad}


def load_trained(model: torch.nn.Module, arrays: Mapping[str, Array]) -> None:
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if parameter.requires_grad:
                parameter.copy_(torch.tensor(arrays[name]))
