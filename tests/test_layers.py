"""Imports go one way, and front ends stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# A package may import those before it.
ORDER = [
    "change",
    "history",
    "models",
    "tasks",
    "inference",
    "service",
    "training",
    "evaluation",
    "cli",
]
HEAVY = {"torch", "transformers", "sklearn", "lightgbm"}


def imported_packages(folder):
    nodes = (n for path in folder.rglob("*.py") for n in ast.walk(ast.parse(path.read_bytes())))
    modules = (node.module for node in nodes if isinstance(node, ast.ImportFrom))
    return {module.split(".")[1] for module in modules if module.startswith("ccrep_core.")}


def loaded_by(module):
    program = f"import sys, {module}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


@pytest.mark.parametrize("package", ORDER)
def test_imports_point_downwards(package):
    above = ORDER[ORDER.index(package) + 1 :]
    assert imported_packages(ROOT / "ccrep_core" / package).isdisjoint(above)


@pytest.mark.parametrize(
    "module",
    ["ccrep_core.cli", "ccrep_core.service", "ccrep_core.service.hook", "lsp_server.features"],
)
def test_front_ends_load_no_model_library(module):
    assert loaded_by(module).isdisjoint({*HEAVY, "onnxruntime", "tokenizers"})


def test_the_cpu_inference_process_starts_without_torch():
    assert loaded_by("ccrep_core.inference.dispatch").isdisjoint(HEAVY)
