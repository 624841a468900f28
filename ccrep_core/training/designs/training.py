"""Trains any design and saves it."""

import dataclasses
import math
import random
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from ccrep_core.errors import CcrepError
from ccrep_core.hashing import digest
from ccrep_core.models.backbones import pin
from ccrep_core.models.calibration import quantiles_of
from ccrep_core.models.engine import Engine, choose_engine
from ccrep_core.models.metrics import auc
from ccrep_core.models.saved import write_arrays, write_config
from ccrep_core.settings import load_settings
from ccrep_core.tasks.designs.archive import Archive
from ccrep_core.tasks.designs.config import (
    CCRepDesign,
    Design,
    LapredictDesign,
    NeuralDesign,
    NngenDesign,
    RetrievalDesign,
)
from ccrep_core.tasks.designs.example import Example, checksums
from ccrep_core.tasks.designs.loading import NetworkDesign, System, new_network
from ccrep_core.tasks.designs.nngen import Nngen
from ccrep_core.tasks.encoding import encoder_graph
from ccrep_core.tasks.messages.overlap import b_norm
from ccrep_core.training.designs.baselines import fit_lapredict, fit_retrieval
from ccrep_core.training.designs.data import Data
from ccrep_core.training.encoding_cache import CachedEncoder

_HELD_OUT_SHARE = 10
_MOST_HELD_OUT = 1000
_ROWS_SAMPLED = 200


def train_on(design: Design, data: Data, valid: Path | None, folder: Path) -> None:
    """`valid` is a file of validation rows, where `data` has none."""
    with_code = not isinstance(design, LapredictDesign)
    rows = data.read(design.task, with_code=with_code)
    train, held_out = (
        [r.example for r in rows if r.split == split] for split in ("train", "valid")
    )
    if valid:
        given = dataclasses.replace(data, path=valid).read(design.task, with_code=with_code)
        held_out = [row.example for row in given]
    train_design(design, train, held_out, folder, choose_engine(load_settings().device))


def train_design(
    design: Design, train: Sequence[Example], valid: Sequence[Example], folder: Path, engine: Engine
) -> None:
    """A run with the same design and rows goes on from the checkpoint in `folder`."""
    if not train:
        raise CcrepError("there are no rows to train on; a row's `split` must be train, or absent")
    if design.task != "messages" and len({example.label for example in train}) < 2:
        raise CcrepError("every training row has the same label; add rows of the other kind")
    if isinstance(design, CCRepDesign) and not design.backbone.sha256:
        design = replace(design, backbone=pin(design.backbone.name))
    system: System | None
    if isinstance(design, LapredictDesign):
        system = fit_lapredict(train)
    elif isinstance(design, NngenDesign):
        system = Nngen(design, Archive.of(train))
    elif isinstance(design, RetrievalDesign):
        system = fit_retrieval(design, train)
    else:
        system = _fit_network(design, train, valid, folder, engine)
    if system is None:
        return
    write_config(folder, design)
    system.save(folder)
    write_arrays(folder, "trained_on", {"rows": checksums(train)})
    if design.task != "messages":  # What a served score is compared with.
        logits = np.array(system.predict(_sample(train, _ROWS_SAMPLED)))
        share = np.array(fmean(example.label for example in train))
        write_arrays(folder, "usual", {"quantiles": np.array(quantiles_of(logits)), "share": share})


def _fit_network(
    design: NetworkDesign,
    train: Sequence[Example],
    valid: Sequence[Example],
    folder: Path,
    engine: Engine,
) -> System | None:
    """None in all processes but the main one."""
    import torch

    from ccrep_core.training.trainer import Judge, Schedule, fit, new_accelerator

    # Generators keep their best pass. Classifiers keep the last, unless they may stop early.
    is_judged = design.task == "messages" or design.patience is not None
    if is_judged and not valid:
        train, valid = _held_out(train)
    valid = _sample(valid, design.validation_rows or len(valid)) if is_judged else []
    identity = digest(msgspec.json.encode([replace(design, epochs=1), train, valid]))
    accelerator = new_accelerator(precision=design.precision, logs=folder / "logs" / identity)
    encode = None
    if isinstance(design, CCRepDesign) and design.frozen:
        encode = CachedEncoder(engine, encoder_graph(design.backbone, design.layers))
    torch.manual_seed(design.seed)
    network: Any = new_network(design, train, encode)
    items, valid_items = ([*map(network.item, rows)] for rows in (train, valid))
    if encode:
        network.reader.standardize([item.tokens for item in _sample(items, _ROWS_SAMPLED)])
    schedule = Schedule(
        math.ceil(design.epochs * len(items)),
        design.rate,
        min(design.batch, len(items)),
        design.micro_batch,
        weight_decay=design.weight_decay,
        seed=design.seed,
        decay_share=design.decay_share,
        halve_at=tuple(epoch * len(items) for epoch in design.halve_at),
        optimizer=design.optimizer,
    )
    judge = Judge(lambda: _quality(design, network.answer_all(valid_items), valid), design.patience)
    checkpoint = folder / "checkpoints" / identity / "training.safetensors"
    fit(
        network,
        items,
        schedule,
        checkpoint,
        accelerator,
        judge=judge if valid else None,
        length=network.length,
    )
    for tracker in accelerator.trackers:
        tracker.finish()
    return network if accelerator.is_main_process else None


def _quality(design: NeuralDesign, answers: Sequence[Any], valid: Sequence[Example]) -> float:
    if design.task == "messages":
        pairs = zip(answers, valid, strict=True)
        return 100 * fmean(b_norm("".join(found[:1]), example.message) for found, example in pairs)
    labels = np.array([example.label for example in valid])
    if labels.all() or not labels.any():
        raise CcrepError("every validation row has the same label; give --valid rows of both kinds")
    return 100 * auc(np.array(answers), labels)


def _held_out(rows: Sequence[Example]) -> tuple[Sequence[Example], Sequence[Example]]:
    shuffled, size = _sample(rows, len(rows)), min(len(rows) // _HELD_OUT_SHARE, _MOST_HELD_OUT)
    return shuffled[size:], shuffled[:size]


def _sample(rows: Sequence[Any], most: int) -> list[Any]:
    return random.Random(0).sample(rows, min(most, len(rows)))
