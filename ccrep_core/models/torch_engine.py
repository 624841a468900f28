"""Runs the torch modules as they are: the path for CUDA and Apple's MPS."""

import torch
from torch import Tensor

from ccrep_core.errors import CcrepError
from ccrep_core.models.backbones import fetch
from ccrep_core.models.engine import Graph, Run, Step, UnpreparedError, has_backbone
from ccrep_core.models.trees import Array

_COMPILED_STEP = Step(tokens=32, slots=1024)


class TorchEngine:
    """`half` runs the backbones in bf16. With a `compiler`, a backend of `torch.compile`, every
    decoding step is padded to one shape, and that shape is compiled.
    """

    def __init__(self, name: str, *, half: bool = False, compiler: str | None = None) -> None:
        self.name, self.device = name, name.partition("-")[0]
        if not torch.get_device_module(self.device).is_available():
            raise CcrepError(f"torch finds no {self.device} device; set CCREP_DEVICE=auto")
        self._half, self._compiler = torch.bfloat16 if half else torch.float32, compiler
        self.padded_tokens = 512 if self.device == "cpu" else 16_384
        self.fixed_step = _COMPILED_STEP if compiler else None

    @classmethod
    def named(cls, name: str) -> "TorchEngine":
        has_bf16 = torch.cuda.is_available() and torch.cuda.is_bf16_supported(False)
        compiler = "inductor" if name == "cuda-compiled" else None
        return cls(name, half=has_bf16 and name in ("cuda", "cuda-compiled"), compiler=compiler)

    def prepare(self, graph: Graph) -> None:
        if graph.backbone:
            fetch(graph.backbone)

    def is_prepared(self, graph: Graph) -> bool:
        return has_backbone(graph)

    def load(self, graph: Graph) -> Run:
        if not self.is_prepared(graph):
            raise UnpreparedError(f"the {graph.name} model is not ready; run `ccrep doctor --fix`")
        module, dtype = graph.build().eval(), self._half if graph.quantize else torch.float32
        for parameter in module.parameters():  # Not the buffers: positions need their precision.
            parameter.data = parameter.data.to(dtype)
        module.to(self.device)
        compiled = None
        if self._compiler and graph.is_decoder:
            graphs = {"mode": "reduce-overhead"} if self.device == "cuda" else {}
            compiled = torch.compile(module, backend=self._compiler, dynamic=False, **graphs)  # type: ignore[call-overload]

        @torch.no_grad()
        def run(*inputs: Array | Tensor) -> tuple[Tensor, ...]:
            tensors = [torch.as_tensor(array, device=self.device) for array in inputs]
            tensors = [x.to(dtype) if x.is_floating_point() else x for x in tensors]
            if compiled is not None and _COMPILED_STEP.fits(*tensors):
                return compiled(*tensors)
            return module(*tensors)

        return run

    def zeros(self, shape: tuple[int, ...]) -> Tensor:
        return torch.zeros(shape, dtype=self._half, device=self.device)

    def to_numpy(self, array: Tensor) -> Array:
        return array.float().cpu().numpy()
