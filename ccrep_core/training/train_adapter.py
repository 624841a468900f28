"""Teaches the language model to write subjects."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from msgspec.structs import replace
from peft import PeftModel
from peft.tuners.lora import LoraLayer
from tokenizers import Tokenizer
from torch import Tensor, nn

from ccrep_core.models.adapter import load_trained, trained_arrays, with_adapter
from ccrep_core.models.backbones import fetch_verified, load_tokenizer
from ccrep_core.models.saved import read_arrays, write_arrays, write_config
from ccrep_core.tasks.messages.config import MessagesConfig
from ccrep_core.tasks.messages.prompt import history_part, prompt_parts
from ccrep_core.tasks.messages.salience import Salience
from ccrep_core.training.mine_messages import MessageRow
from ccrep_core.training.trainer import Schedule, compute_dtype, fit

_IGNORED = -100
_USUAL_SUBJECT_TOKENS = 13
_WITHOUT_NEIGHBOURS = 0.1  # So that the model does not lean on them.
_LENGTH_STEP = 16  # The CPU's kernels are built for each shape; this keeps the shapes few.


class SubjectLoss(nn.Module):
    """Cross-entropy on the subject's tokens alone."""

    def __init__(self, model: PeftModel, tokenizer: Tokenizer, salience: Salience) -> None:
        super().__init__()
        self.model, self._tokenizer, self._salience = model, tokenizer, salience

    @property
    def _language_model(self) -> Any:
        return self.model.get_base_model()

    def forward(self, rows: Sequence[MessageRow]) -> Tensor:
        language_model = self._language_model
        examples = [self._encode(row) for row in rows]
        longest = max(len(prompt) + len(subject) for prompt, subject in examples)
        # Padding goes last, where causal attention hides it without a mask.
        ids = torch.zeros(len(rows), longest + -longest % _LENGTH_STEP, dtype=torch.long)
        targets = torch.full_like(ids, _IGNORED)
        for place, (prompt, subject) in enumerate(examples):
            end = len(prompt) + len(subject)
            ids[place, :end] = torch.tensor(prompt + subject)
            targets[place, len(prompt) - 1 : end - 1] = torch.tensor(subject)
        ids, targets = ids.to(language_model.device), targets.to(language_model.device)
        hidden = language_model.model(ids, use_cache=False).last_hidden_state
        scored = targets != _IGNORED
        logits = language_model.lm_head(hidden[scored]).float()
        total = nn.functional.cross_entropy(logits, targets[scored], reduction="sum")
        return total / (len(rows) * _USUAL_SUBJECT_TOKENS)

    def _encode(self, row: MessageRow) -> tuple[list[int], list[int]]:
        luck = random.Random(row.sha).random() if self.training else 0.5
        history, change, cue = prompt_parts(row.brief, self._salience(row.brief))
        if luck < _WITHOUT_NEIGHBOURS:
            history = history_part(replace(row.brief.precedent, similar=(), same_files=()))
        *prompt, subject = (
            self._tokenizer.encode(text, add_special_tokens=False).ids
            for text in [history, change, cue, f" {row.subject}\n"]
        )
        start = self._language_model.config.bos_token_id
        return [start, *(token for part in prompt for token in part)], subject


def train_adapter(
    config: MessagesConfig,
    rows: Sequence[MessageRow],
    salience: Salience,
    schedule: Schedule,
    checkpoint: Path,
    folder: Path,
    accelerator: Accelerator,
    *,
    start: Path | None = None,
    compiled: bool = False,
) -> None:
    """`start` is a trained model whose adapter to go on from."""
    backbone = fetch_verified(config.backbone)
    torch.manual_seed(schedule.seed)
    # On a CPU the fused attention kernel is three times slower in bf16 than plain products.
    attention = "eager" if accelerator.device.type == "cpu" else "sdpa"
    model = with_adapter(
        backbone, config.rank, config.layers, compute_dtype(accelerator), attention
    )
    if start:
        load_trained(model, read_arrays(start, "adapter"))
    for module in model.modules():
        if isinstance(module, LoraLayer):
            module.cast_input_dtype_enabled = False  # Autocast would only cast it back.
    if compiled:
        for layer in model.get_base_model().get_submodule("model.layers").children():
            layer.compile(dynamic=True)
    loss = SubjectLoss(model, load_tokenizer(backbone), salience)
    fit(loss, rows, schedule, checkpoint, accelerator)
    if accelerator.is_main_process:
        write_config(folder, config)
        write_arrays(folder, "adapter", trained_arrays(model))
