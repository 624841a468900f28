"""What CCRep makes of a batch of changes, as tensors or as arrays."""

from typing import Generic, NamedTuple

from ccrep_core.models.layout import Table


class Verdicts(NamedTuple, Generic[Table]):
    vector: Table  # [B, W]: CCRep's v
    pooled: Table  # [B, 2D]: the encoder's mean over changed tokens, and after less before
    words: Table  # [B, K]: how much likelier each word is in its subject than in any, as a log
    outcomes: Table  # [B, 2]: corrections to the logits of "needs a fix" and "this fix holds"
