"""A run's state on disk, in safetensors.

Not accelerate's `save_state`: that pickles the optimizer and copies the frozen backbone.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ccrep_core.errors import CcrepError


@dataclass
class RunState:
    """`best` holds the weights that scored `best_score`, `checks_since_best` checks ago."""

    trained: Mapping[str, nn.Parameter]
    optimizer: torch.optim.Optimizer
    step: int = 0
    best_score: float = -math.inf
    checks_since_best: int = 0
    best: dict[str, Tensor] = field(default_factory=dict)

    def record(self, score: float) -> None:
        self.checks_since_best += 1
        if score > self.best_score:
            self.best_score, self.checks_since_best = score, 0
            self.best = {name: p.detach().to("cpu", copy=True) for name, p in self.trained.items()}

    def restore_best(self) -> None:
        for name, weights in self.best.items():
            self.trained[name].data.copy_(weights)

    def save(self, path: Path) -> None:
        tensors = {
            "step": torch.tensor(self.step),
            "checks": torch.tensor([self.best_score, self.checks_since_best], dtype=torch.double),
            **{f"{name}:best": weights for name, weights in self.best.items()},
        }
        for name, parameter in self.trained.items():
            tensors[name] = parameter.detach().clone()  # cuDNN keeps a GRU's in one buffer.
            tensors |= {f"{name}:{k}": v for k, v in self.optimizer.state[parameter].items()}
        path.parent.mkdir(parents=True, exist_ok=True)
        save_file(tensors, path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)

    def resume(self, path: Path) -> None:
        try:
            tensors = load_file(path)
            self.step, (score, checks) = int(tensors.pop("step")), tensors.pop("checks").tolist()
        except (SafetensorError, KeyError):
            raise CcrepError(f"{path} is not whole; delete it to train afresh") from None
        self.best_score, self.checks_since_best = score, int(checks)
        for key, value in tensors.items():
            name, _, part = key.partition(":")
            parameter = self.trained[name]
            if part == "best":
                self.best[name] = value.clone()
            elif part:
                self.optimizer.state[parameter][part] = value.to(parameter.device, copy=True)
            else:
                parameter.data.copy_(value)
