"""Runs a model: on a GPU as the torch module itself, on a CPU as its ONNX export.

The CPU path imports no torch once the export is cached, which is most of a cold start.
"""

import os
import platform
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from ccrep_core.errors import CcrepError
from ccrep_core.folders import cache_folder
from ccrep_core.hashing import fingerprint
from ccrep_core.models.backbones import Backbone, fetch, find_local
from ccrep_core.models.trees import Array

if TYPE_CHECKING:
    from torch import nn

Native = Any  # A numpy array or a torch tensor, whichever the engine computes with.
Run = Callable[..., Sequence[Native]]

_EXPORT_SOURCES = ("export.py", "quantize.py")


class UnpreparedError(CcrepError):
    """A download or an export has to happen first."""


@dataclass(frozen=True)
class Graph:
    """A model to run. `key` changes whenever its weights or its code do.

    One that may be quantized also runs in half precision.
    """

    name: str
    key: str
    build: "Callable[[], nn.Module]"
    backbone: Backbone | None = None
    quantize: bool = False
    is_decoder: bool = False


class Step(NamedTuple):
    """The shape of a decoding step: its new tokens, and the slots of its cache."""

    tokens: int
    slots: int

    def fits(
        self, ids: Native, _positions: Native, mask: Native, wanted: Native, *_: Native
    ) -> bool:
        """Whether these inputs of a `TreeDecoder` have it."""
        return len(ids) == len(wanted) == self.tokens == mask.shape[1] - self.slots


class Engine(Protocol):
    name: str
    device: str  # Where torch modules that work with this engine belong.
    padded_tokens: int  # How many tokens an encoder call may take, once there is padding in it.
    fixed_step: Step | None  # The shape to pad decoding steps to, where that is faster.

    def prepare(self, graph: Graph) -> None:
        """Does the slow work that is needed once on a machine."""

    def is_prepared(self, graph: Graph) -> bool: ...

    def load(self, graph: Graph) -> Run: ...

    def zeros(self, shape: tuple[int, ...]) -> Native: ...

    def to_numpy(self, array: Native) -> Array: ...


def choose_engine(device: str = "auto") -> Engine:
    """`cpu-fp32` is the unquantized torch module, which the fast path is checked against."""
    if device == "auto":
        device = _best_device()
    if device == "cpu":
        return OnnxEngine()
    from ccrep_core.models.torch_engine import TorchEngine

    return TorchEngine.named(device)


def source_key(*modules: str) -> str:
    """Changes with the named files of this package."""
    return fingerprint(*(Path(__file__).with_name(name) for name in modules))


def has_backbone(graph: Graph) -> bool:
    return graph.backbone is None or find_local(graph.backbone) is not None


def _best_device() -> str:
    on_apple = (platform.system(), platform.machine()) == ("Darwin", "arm64")
    if not on_apple and not shutil.which("nvidia-smi"):
        return "cpu"
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


class OnnxEngine:
    name = device = "cpu"
    padded_tokens = 0  # One sequence already fills a CPU, so padding would be pure waste.
    fixed_step: Step | None = None

    def prepare(self, graph: Graph) -> None:
        from filelock import FileLock

        folder = self._folder(graph)
        with FileLock(folder.parent / "export.lock"):
            if not self.is_prepared(graph):
                if graph.backbone:
                    fetch(graph.backbone)
                from ccrep_core.models.export import export

                export(graph, folder)

    def is_prepared(self, graph: Graph) -> bool:
        return self._folder(graph).is_dir() and has_backbone(graph)

    def load(self, graph: Graph) -> Run:
        if not self.is_prepared(graph):
            raise UnpreparedError(f"the {graph.name} model is not ready; run `ccrep doctor --fix`")
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Its official builds report home by default.
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0)
        options.enable_mem_pattern = False  # It would keep a plan for every shape it has seen.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        folder, providers = self._folder(graph), ["CPUExecutionProvider"]
        try:
            probe = onnxruntime.InferenceSession(folder / "probe.onnx", options, providers)
            if probe.run(None, {"rows": np.full((16, 64), 255, np.uint8)})[0].any():
                options.add_session_config_entry("session.x64quantprecision", "1")
            session = onnxruntime.InferenceSession(folder / "model.onnx", options, providers)
        except Exception as error:  # ONNX Runtime's errors share no base class.
            shutil.rmtree(folder, ignore_errors=True)
            raise UnpreparedError(f"the cached {graph.name} model was damaged: {error}") from error
        names = [argument.name for argument in session.get_inputs()]
        return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))

    def zeros(self, shape: tuple[int, ...]) -> Array:
        return np.zeros(shape, np.float32)

    def to_numpy(self, array: Array) -> Array:
        return array

    @staticmethod
    def _folder(graph: Graph) -> Path:
        return cache_folder("exports") / f"{graph.name}-{graph.key}-{source_key(*_EXPORT_SOURCES)}"
