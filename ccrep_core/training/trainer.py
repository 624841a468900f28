"""The one training loop: any device, several processes, checkpoints and resume."""

import random
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from safetensors.torch import load_file, save_file
from torch import nn
from tqdm import tqdm

_SECONDS_A_CHECKPOINT = 120
_WARM_UP_STEPS = 30
_DECAY_SHARE = 0.4


@dataclass(frozen=True)
class Schedule:
    """`examples` is how many to learn from in all; more than there are rows makes more passes."""

    examples: int
    rate: float
    batch: int
    micro_batch: int
    weight_decay: float = 0.0
    seed: int = 0

    @property
    def steps(self) -> int:
        return max(1, self.examples // self.batch)

    def rate_at(self, step: int) -> float:
        # Level until late, so that a run can be resumed with a larger `examples`.
        decay = (self.steps - step) / (_DECAY_SHARE * self.steps)
        return self.rate * min(1, (step + 1) / _WARM_UP_STEPS, decay)


def new_accelerator() -> Accelerator:
    if torch.cuda.is_available():
        return Accelerator(mixed_precision="bf16" if torch.cuda.is_bf16_supported() else "no")
    on_cpu = not torch.backends.mps.is_available()
    has_bf16 = on_cpu and torch.cpu._is_avx512_bf16_supported()
    return Accelerator(cpu=on_cpu, mixed_precision="bf16" if has_bf16 else "no")


def compute_dtype(accelerator: Accelerator) -> torch.dtype:
    return torch.bfloat16 if accelerator.mixed_precision == "bf16" else torch.float32


def fit(
    model: nn.Module,
    rows: Sequence[Any],
    schedule: Schedule,
    checkpoint: Path,
    accelerator: Accelerator,
) -> None:
    """`model(rows)` is their mean loss. Picks up from `checkpoint` if it exists."""
    trained = {name: p for name, p in model.named_parameters() if p.requires_grad}
    wrapped = accelerator.prepare(model.train())
    optimizer = torch.optim.AdamW(
        trained.values(), betas=(0.9, 0.98), weight_decay=schedule.weight_decay, fused=True
    )
    start = _resume(checkpoint, trained, optimizer) if checkpoint.exists() else 0
    order = _shuffled(len(rows), schedule)
    saved_at = time.monotonic()
    recent_losses: list[float] = []
    steps = tqdm(
        range(start, schedule.steps),
        checkpoint.stem,
        schedule.steps,
        initial=start,
        disable=not accelerator.is_main_process,
    )
    for step in steps:
        torch.manual_seed(hash((schedule.seed, step, accelerator.process_index)))
        batch = order[step * schedule.batch : (step + 1) * schedule.batch]
        own = [rows[i] for i in batch[accelerator.process_index :: accelerator.num_processes]]
        total = 0.0
        for first in range(0, len(own), schedule.micro_batch):
            part = own[first : first + schedule.micro_batch]
            is_last = first + len(part) == len(own)
            with nullcontext() if is_last else accelerator.no_sync(wrapped):
                loss = wrapped(part) * len(part) / len(own)
                accelerator.backward(loss)
            total += loss.item()
        nn.utils.clip_grad_norm_(trained.values(), 1.0)
        optimizer.param_groups[0]["lr"] = schedule.rate_at(step)
        optimizer.step()
        optimizer.zero_grad()
        recent_losses = [*recent_losses[-49:], total]
        steps.set_postfix(loss=f"{sum(recent_losses) / len(recent_losses):.3f}", refresh=False)
        is_due = time.monotonic() > saved_at + _SECONDS_A_CHECKPOINT or step + 1 == schedule.steps
        if is_due and accelerator.is_main_process:
            _save(checkpoint, trained, optimizer, step + 1)
            saved_at = time.monotonic()
    model.eval()


def _shuffled(rows: int, schedule: Schedule) -> list[int]:
    chance = random.Random(schedule.seed)
    passes = schedule.steps * schedule.batch // rows + 1
    return [place for _ in range(passes) for place in chance.sample(range(rows), rows)]


def _save(
    path: Path, trained: dict[str, nn.Parameter], optimizer: torch.optim.Optimizer, step: int
) -> None:
    # Not accelerate's save_state: that pickles the optimizer and copies the frozen backbone.
    tensors = {"step": torch.tensor(step), **{name: p.detach() for name, p in trained.items()}}
    for name, parameter in trained.items():
        tensors |= {f"{name}:{part}": value for part, value in optimizer.state[parameter].items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file(tensors, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def _resume(path: Path, trained: dict[str, nn.Parameter], optimizer: torch.optim.Optimizer) -> int:
    tensors = load_file(path)
    step = int(tensors.pop("step"))
    for key, value in tensors.items():
        name, _, part = key.partition(":")
        if part:
            optimizer.state[trained[name]][part] = value.to(trained[name].device, copy=True)
        else:
            trained[name].data.copy_(value)
    return step
