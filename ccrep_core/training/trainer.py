"""The one training loop: any device, several processes, early stopping and resume."""

import os
import random
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from accelerate import Accelerator
from torch import nn
from tqdm import tqdm

from ccrep_core.training.checkpoints import RunState

_SECONDS_A_CHECKPOINT = 120
_WARM_UP_STEPS = 30


@dataclass(frozen=True)
class Schedule:
    """`examples` is how many to learn from in all; more than there are rows makes more passes.

    The rate is level until late, so that a run can be resumed with a larger `examples`. It falls
    to zero over the last `decay_share` of the steps, and halves at each of `halve_at` examples.
    """

    examples: int
    rate: float
    batch: int
    micro_batch: int
    weight_decay: float = 0.0
    seed: int = 0
    decay_share: float = 0.4
    halve_at: tuple[float, ...] = ()
    optimizer: Literal["adam", "rmsprop"] = "adam"

    @property
    def steps(self) -> int:
        return max(1, self.examples // self.batch)

    def rate_at(self, step: int) -> float:
        decay = (self.steps - step) / max(self.decay_share * self.steps, 1)
        halvings = sum(step * self.batch >= examples for examples in self.halve_at)
        return self.rate * min(1, (step + 1) / _WARM_UP_STEPS, decay) / 2**halvings


@dataclass(frozen=True)
class Judge:
    """Scores the model after each pass over the rows, and the best weights are the ones kept.

    Training stops after `patience` passes without a gain.
    """

    score: Callable[[], float]
    patience: int | None = None


def new_accelerator(*, precision: str = "auto", logs: Path | None = None) -> Accelerator:
    """`auto` is what `accelerate launch` asks for, else bf16 where the hardware has it."""
    has_cuda = torch.cuda.is_available()
    on_cpu = not has_cuda and not torch.backends.mps.is_available()
    if precision == "auto":
        has_bf16 = torch.cpu._is_avx512_bf16_supported() if on_cpu else _cuda_has_bf16()
        precision = os.environ.get("ACCELERATE_MIXED_PRECISION", "bf16" if has_bf16 else "no")
    accelerator = Accelerator(
        cpu=on_cpu,
        mixed_precision=precision,
        log_with=logs and "tensorboard",
        project_dir=logs and logs.parent,
    )
    if logs:
        accelerator.init_trackers(logs.name)
    return accelerator


def compute_dtype(accelerator: Accelerator) -> torch.dtype:
    return torch.bfloat16 if accelerator.mixed_precision == "bf16" else torch.float32


def fit(
    model: nn.Module,
    rows: Sequence[Any],
    schedule: Schedule,
    checkpoint: Path,
    accelerator: Accelerator,
    *,
    judge: Judge | None = None,
    length: Callable[[Any], int] = lambda _: 0,
) -> None:
    """`model(rows)` is their mean loss. Picks up from `checkpoint` if it exists.

    Rows of like `length` share a micro-batch, which spares padding.
    """
    wrapped = accelerator.prepare(model.train())
    trained = {name: p for name, p in model.named_parameters() if p.requires_grad}
    optimizer = accelerator.prepare(_optimizer(trained.values(), schedule))
    state = RunState(trained, optimizer)
    if checkpoint.exists():
        state.resume(checkpoint)
    order, saved_at = _shuffled(len(rows), schedule), time.monotonic()
    recent_losses: list[float] = []
    bar = tqdm(
        desc=checkpoint.stem,
        total=schedule.steps,
        initial=state.step,
        disable=not accelerator.is_main_process,
    )

    def is_over() -> bool:
        is_stuck = judge and judge.patience and state.checks_since_best >= judge.patience
        return state.step >= schedule.steps or bool(is_stuck)

    while not is_over():
        torch.manual_seed(hash((schedule.seed, state.step, accelerator.process_index)))
        seen = state.step * schedule.batch
        batch = sorted((rows[i] for i in order[seen : seen + schedule.batch]), key=length)
        loss = _accumulate(wrapped, batch, schedule.micro_batch, accelerator)
        accelerator.clip_grad_norm_(trained.values(), 1.0)
        optimizer.param_groups[0]["lr"] = rate = schedule.rate_at(state.step)
        optimizer.step()
        optimizer.zero_grad()
        state.step += 1
        accelerator.log({"loss": loss, "rate": rate}, state.step)
        recent_losses = [*recent_losses[-49:], loss]
        bar.set_postfix(loss=f"{sum(recent_losses) / len(recent_losses):.3f}", refresh=False)
        bar.update()
        ends_a_pass = (seen + schedule.batch) // len(rows) > seen // len(rows)
        if judge and (ends_a_pass or is_over()):
            score = _agreed_score(model, judge, accelerator)
            state.record(score)
            accelerator.log({"validation": score}, state.step)
        is_due = time.monotonic() > saved_at + _SECONDS_A_CHECKPOINT or is_over()
        if is_due and accelerator.is_main_process:
            state.save(checkpoint)
            saved_at = time.monotonic()
    bar.close()
    state.restore_best()
    model.eval()


def _accumulate(
    model: nn.Module, batch: Sequence[Any], micro_batch: int, accelerator: Accelerator
) -> float:
    """Leaves the gradient of the batch's mean loss in every process, and gives that loss."""
    processes = accelerator.num_processes
    own, total = batch[accelerator.process_index :: processes], 0.0
    weight = processes / len(batch) if own else 0
    own = own or batch[:1]  # With fewer rows than processes, the rest must still take part.
    for first in range(0, len(own), micro_batch):
        part = own[first : first + micro_batch]
        with nullcontext() if first + len(part) == len(own) else accelerator.no_sync(model):
            loss = model(part) * len(part) * weight
            accelerator.backward(loss)
        total += loss.item()
    return accelerator.reduce(torch.tensor(total, device=accelerator.device), "mean").item()


def _agreed_score(model: nn.Module, judge: Judge, accelerator: Accelerator) -> float:
    """The same in every process, or they could stop at different steps."""
    model.eval()
    score = torch.tensor(judge.score(), dtype=torch.float32, device=accelerator.device)
    model.train()
    return accelerator.reduce(score, "mean").item()


def _optimizer(parameters: Iterable[nn.Parameter], schedule: Schedule) -> torch.optim.Optimizer:
    if schedule.optimizer == "rmsprop":
        return torch.optim.RMSprop(parameters, alpha=0.9, weight_decay=schedule.weight_decay)
    return torch.optim.AdamW(
        parameters, betas=(0.9, 0.98), weight_decay=schedule.weight_decay, fused=True
    )


def _cuda_has_bf16() -> bool:
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported()


def _shuffled(rows: int, schedule: Schedule) -> list[int]:
    chance = random.Random(schedule.seed)
    passes = schedule.steps * schedule.batch // rows + 1
    return [place for _ in range(passes) for place in chance.sample(range(rows), rows)]
