"""Runs the torch modules as they are: the path for CUDA and Apple's MPS."""

import torch
from torch import Tensor

from ccrep_core.errors import CcrepError
from ccrep_core.models.backbones import fetch
from ccrep_core.models.engine import Graph, Run, UnpreparedError, has_backbone
from ccrep_core.models.trees import Array


class TorchEngine:
    padded_tokens = 16_384

    def __init__(self, device: str) -> None:
        self.name = "cpu-fp32" if device == "cpu" else device
        self.device = device
        if not torch.get_device_module(device).is_available():
            raise CcrepError(f"torch finds no {device} device; set CCREP_DEVICE=auto")

    def prepare(self, graph: Graph) -> None:
        if graph.backbone:
            fetch(graph.backbone)

    def is_prepared(self, graph: Graph) -> bool:
        return has_backbone(graph)

    def load(self, graph: Graph) -> Run:
        if not self.is_prepared(graph):
            raise UnpreparedError(f"the {graph.name} model is not ready; run `ccrep doctor --fix`")
        module = graph.build().to(self.device).eval()

        @torch.no_grad()
        def run(*inputs: Array | Tensor) -> tuple[Tensor, ...]:
            return module(*(torch.as_tensor(array, device=self.device) for array in inputs))

        return run

    def zeros(self, shape: tuple[int, ...]) -> Tensor:
        return torch.zeros(shape, device=self.device)

    def to_numpy(self, array: Tensor) -> Array:
        return array.cpu().numpy()
