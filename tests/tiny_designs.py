"""The presets at a size that trains in a second or two, on a backbone made here."""

import random
import string

import torch
from support import change_of
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoModel, RobertaConfig

from ccrep_core.evaluation.designs import answers_of
from ccrep_core.models.engine import choose_engine
from ccrep_core.tasks.designs.example import Example
from ccrep_core.training.designs.presets import changed, preset_design
from ccrep_core.training.designs.training import train_design

VERBS = ["open", "close", "read", "send"]
WORDS = [*VERBS, "add", "call", "drop", "fix", "the", "file", "port", "py"]
TINY = {
    "rate": 0.006,
    "epochs": 8,
    "batch": 16,
    "micro_batch": 16,
    "halve_at": [],
    "width": 32,
    "feed_forward": 32,
    "head_width": 16,
    "decoder_width": 32,
    "embedding": 16,
    "attention": 32,
    "layers": 1,
    "token_layers": 1,
    "line_layers": 1,
    "decoder_layers": 1,
    "heads": 2,
    "filters": 8,
    "sign_embedding": 8,
    "steps": 12,
    "context": 3,
    "patience": None,
    "validation_rows": None,
    "decay_share": 0.3,
    "least_uses": 4,
}


def make_backbone(folder):
    """Its files are CodeBERT's: a RoBERTa with no tokenizer.json."""
    tokenizer = ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    tokenizer.train_from_iterator([" " + " ".join(WORDS)] * 9, 400, special_tokens=special)
    tokenizer.save_model(str(folder))
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    dropouts = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    config = RobertaConfig(
        vocab_size=400, num_hidden_layers=1, max_position_embeddings=514, **sizes, **dropouts
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    return folder


def tiny_settings(preset, backbone, **changes):
    fields = preset_design(preset).__struct_fields__
    wanted = TINY | {"backbone": str(backbone)} | {name: 0 for name in fields if "dropout" in name}
    if preset.startswith("messages-copy"):  # Its pointer settles too early at the higher rate.
        wanted["rate"] = 0.003
    return {name: value for name, value in wanted.items() if name in fields} | changes


def tiny(preset, backbone, **changes):
    return changed(preset_design(preset), tiny_settings(preset, backbone, **changes))


def examples_by(make, count):
    chance = random.Random(0)
    return [make(chance) for _ in range(count)]


def share_right(design, make, folder, rows=240):
    """Of 40 examples that it was not trained on."""
    examples, engine = examples_by(make, rows + 40), choose_engine("cpu-fp32")
    train_design(design, examples[40:], [], folder, engine)
    pairs = zip(answers_of(folder, examples[:40], engine), examples, strict=False)
    if design.task == "messages":
        return sum(answer == example.message for answer, example in pairs) / 40
    return sum((logit > 0) == example.label for logit, example in pairs) / 40


def example(lines, message="", label=False):
    change = change_of("a.py", *lines)
    return Example(change, change.added, message, label)


def nonsense(chance):
    return "".join(chance.choices(string.ascii_lowercase, k=5))


def one_line_dropped(chance):
    """The code before is always the same four lines. Only which one changed tells."""
    verbs, dropped = chance.sample(VERBS, 4), chance.choice(VERBS)
    lines = [("-" if verb == dropped else " ") + verb for verb in verbs]
    return example(lines, f"drop the {dropped}", dropped in VERBS[:2])
