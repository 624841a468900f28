"""Trains a message model: salience, then the adapter that reads it, then the ranker."""

import random
from collections.abc import Sequence
from pathlib import Path

from ccrep_core.folders import WEIGHTS
from ccrep_core.models.engine import Engine
from ccrep_core.models.saved import read_config
from ccrep_core.tasks.messages.config import MessagesConfig
from ccrep_core.tasks.messages.graph import decoder_graph
from ccrep_core.tasks.messages.proposer import Proposer
from ccrep_core.tasks.messages.ranking import Ranker
from ccrep_core.tasks.messages.salience import Salience
from ccrep_core.tasks.review.reviewer import Reviewer, prepared_reviewer
from ccrep_core.training.mine_messages import MessageRow
from ccrep_core.training.train_adapter import train_adapter
from ccrep_core.training.train_ranker import Contest, fit_ranker, hold_contests, read_truth_labels
from ccrep_core.training.train_salience import train_salience
from ccrep_core.training.trainer import Schedule, new_accelerator

_CONTESTS = 1000


def train_messages(
    config: MessagesConfig,
    train: Sequence[MessageRow],
    valid: Sequence[MessageRow],
    schedule: Schedule,
    engine: Engine,
    checkpoint: Path,
    folder: Path,
    start: Path | None,
    compiled: bool,
) -> None:
    """With `start`, a trained model, its adapter is trained further and its salience kept."""
    accelerator = new_accelerator()
    if start:
        config = read_config(start, MessagesConfig)
    salience = Salience.load(start) if start else train_salience(train)
    train_adapter(
        config,
        train,
        salience,
        schedule,
        checkpoint,
        folder,
        accelerator,
        start=start,
        compiled=compiled,
    )
    if accelerator.is_main_process:
        salience.save(folder)
        shipped = Ranker.load(WEIGHTS / "messages")
        fit_ranker(contests_of(valid, engine, folder), shipped.truth).save(folder)


def contests_of(valid: Sequence[MessageRow], engine: Engine, folder: Path) -> list[Contest]:
    """On a sample of the rows, which takes in every one that has labelled subjects."""
    labels = read_truth_labels()
    shuffled = random.Random(0).sample(valid, len(valid))
    rows = sorted(shuffled, key=lambda row: row.sha[:12] not in labels)[:_CONTESTS]
    return hold_contests(Proposer(*prepared_parts(folder, engine)), rows, labels)


def prepared_parts(folder: Path, engine: Engine) -> tuple[Path, Reviewer, Engine]:
    """What a `Proposer` or a `Writer` takes, ready to run in this process."""
    engine.prepare(decoder_graph(folder))
    return folder, prepared_reviewer(WEIGHTS / "review", engine), engine
