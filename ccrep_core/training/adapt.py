"""Tunes the message adapter on one repository, and keeps the result only if it does better."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from tqdm import tqdm

from ccrep_core.change.git import Repository
from ccrep_core.errors import CcrepError
from ccrep_core.folders import adapted_model_folder, cache_folder
from ccrep_core.hashing import digest, fingerprint
from ccrep_core.history.timeline import Timeline
from ccrep_core.models.engine import Engine, choose_engine
from ccrep_core.models.saved import read_config
from ccrep_core.settings import Settings
from ccrep_core.tasks.messages.config import MessagesConfig
from ccrep_core.tasks.messages.overlap import rouge_l
from ccrep_core.tasks.messages.request import MessageRequest
from ccrep_core.tasks.messages.salience import Salience
from ccrep_core.tasks.messages.writer import Writer
from ccrep_core.training.mine_messages import MessageRow, mine_messages
from ccrep_core.training.train_adapter import train_adapter
from ccrep_core.training.train_messages import prepared_parts
from ccrep_core.training.trainer import Schedule, new_accelerator

_FEWEST_ROWS = 30
_MOST_HELD_OUT = 150
_RATE, _BATCH = 3e-4, 8


@dataclass(frozen=True)
class Adaptation:
    """ROUGE-L on the `held_out` latest commits, of the model in use and of the tuned one."""

    held_out: int
    before: float
    after: float

    @property
    def is_kept(self) -> bool:
        return self.after > self.before


def adapt(repository: Repository, settings: Settings, examples: int) -> Adaptation:
    """Starts from the settings' model. It has to beat that, or an earlier adapted model."""
    head, start = repository.resolve("HEAD"), Path(settings.message_model)
    wanted = examples + _MOST_HELD_OUT
    timeline = Timeline(repository, head, 3 * wanted, settings.history_window)
    rows = list(mine_messages("", timeline, wanted))
    if len(rows) < _FEWEST_ROWS:
        raise CcrepError(
            f"only {len(rows)} commits here have a subject to learn from; it takes {_FEWEST_ROWS}"
        )
    held_out = min(len(rows) // 5, _MOST_HELD_OUT)
    latest, earlier = rows[:held_out], rows[held_out:]

    run = digest(f"{head} {examples} {fingerprint(start / 'adapter.safetensors')}".encode())
    scratch, kept = cache_folder("training") / run, adapted_model_folder(repository.common_dir)
    tuned = Path(shutil.copytree(start, scratch / "model", dirs_exist_ok=True))
    train_adapter(
        read_config(start, MessagesConfig),
        earlier,
        Salience.load(start),
        Schedule(min(examples, len(earlier)), _RATE, _BATCH, 1),
        scratch / "adapter.safetensors",
        tuned,
        new_accelerator(),
        start=start,
    )
    engine = choose_engine(settings.device)
    rival = kept if kept.is_dir() else start
    result = Adaptation(held_out, _quality(rival, latest, engine), _quality(tuned, latest, engine))
    if result.is_kept:
        shutil.copytree(tuned, kept, dirs_exist_ok=True)
    shutil.rmtree(scratch)
    return result


def _quality(folder: Path, rows: Sequence[MessageRow], engine: Engine) -> float:
    writer = Writer(*prepared_parts(folder, engine))
    return 100 * fmean(
        rouge_l(writer.write(MessageRequest(row.brief, row.convention))[0].subject, row.subject)
        for row in tqdm(rows, "comparing")
    )
