"""Exports a torch module to ONNX, once for each machine."""

import logging
import shutil
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
import transformers
from onnxscript.rewriter import onnx_fusions

from ccrep_core.models.engine import Graph
from ccrep_core.models.quantize import overflow_probe, quantize

_STALE_SECONDS = 30 * 86_400


def export(graph: Graph, folder: Path) -> None:
    """The module's `example()` gives each input with the axes whose length varies."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    for library in ("torch.onnx", "onnxscript"):
        logging.getLogger(library).setLevel(logging.ERROR)
    module: Any = graph.build().eval()
    print(f"Preparing the {graph.name} model for this CPU (once)...", file=sys.stderr)
    example = module.example()
    inputs = tuple(tensor for tensor, _ in example)
    shapes: Any = torch.export.ShapesCollection()
    for tensor, axes in example:
        shapes[tensor] = dict.fromkeys(axes, torch.export.Dim.DYNAMIC)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        traced = torch.export.export(module, inputs, dynamic_shapes=shapes)
        program = torch.onnx.export(traced, opset_version=23, verbose=False)
    assert program is not None
    onnx_fusions.fuse(program.model)  # Norms and rotary positions become one operator each.
    program.optimize()
    model = program.model_proto
    if graph.quantize:
        quantize(model)
    unfinished = folder.with_suffix(".part")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir()
    onnx.save(model, unfinished / "model.onnx", save_as_external_data=True, location="weights")
    onnx.save(overflow_probe(), unfinished / "probe.onnx")
    shutil.rmtree(folder, ignore_errors=True)
    unfinished.rename(folder)
    for older in folder.parent.glob(f"{graph.name}-*"):
        if older.stat().st_mtime < time.time() - _STALE_SECONDS:
            shutil.rmtree(older, ignore_errors=True)
