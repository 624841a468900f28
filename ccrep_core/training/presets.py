"""The recipes of the shipped models."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from ccrep_core.folders import WEIGHTS
from ccrep_core.hashing import digest
from ccrep_core.models.backbones import pin
from ccrep_core.models.engine import choose_engine
from ccrep_core.models.saved import read_config
from ccrep_core.settings import load_settings
from ccrep_core.tasks.messages.config import MessagesConfig
from ccrep_core.tasks.review.config import ReviewConfig
from ccrep_core.training.mine_messages import MessageRow, is_supported
from ccrep_core.training.mine_reviews import ReviewRow
from ccrep_core.training.rows import read_mined
from ccrep_core.training.tested_patches import read_patches
from ccrep_core.training.train_messages import train_messages
from ccrep_core.training.train_review import train_review
from ccrep_core.training.trainer import Schedule

_MESSAGES = Schedule(examples=25_000, rate=7e-4, batch=12, micro_batch=1)
_REVIEW = Schedule(examples=40_000, rate=2e-3, batch=32, micro_batch=8, weight_decay=0.05)


@dataclass(frozen=True)
class Run:
    """None stands for the shipped model's choice."""

    data: Path
    out: Path
    examples: int | None = None
    backbone: str | None = None

    def schedule(self, usual: Schedule) -> Schedule:
        return replace(usual, examples=self.examples or usual.examples)

    def checkpoint(self, preset: str, *also: object) -> Path:
        """Only a run towards the same model resumes from it."""
        identity = digest(repr([self.out.absolute(), self.backbone, *also]).encode())
        return self.data / "checkpoints" / identity / f"{preset}.safetensors"


def messages_preset(run: Run, start: Path | None, compiled: bool) -> None:
    config = read_config(WEIGHTS / "messages", MessagesConfig)
    train_messages(
        MessagesConfig(pin(run.backbone)) if run.backbone else config,
        [row for row in read_mined(run.data, "messages", "train", MessageRow) if is_supported(row)],
        read_mined(run.data, "messages", "valid", MessageRow),
        run.schedule(_MESSAGES),
        choose_engine(load_settings().device),
        run.checkpoint("messages", start),
        run.out,
        start,
        compiled,
    )


def review_preset(run: Run, patches: Path, issues: Path | None, without: Collection[str]) -> None:
    config = read_config(WEIGHTS / "review", ReviewConfig)
    train_review(
        ReviewConfig(pin(run.backbone)) if run.backbone else config,
        read_mined(run.data, "review", "train", ReviewRow),
        read_mined(run.data, "review", "valid", ReviewRow),
        read_patches(patches, issues, without=without),
        run.schedule(_REVIEW),
        choose_engine(load_settings().device),
        run.checkpoint("review"),
        run.out,
    )
