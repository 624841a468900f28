"""The fast paths against the plain ones."""

import lightgbm
import numpy as np
import pytest
import torch
from msgspec.structs import astuple
from support import FIXED_POOL, change_of

from ccrep_core.folders import WEIGHTS
from ccrep_core.history.past import Past
from ccrep_core.models.adapter import load_trained, with_adapter
from ccrep_core.models.backbones import fetch, load_tokenizer
from ccrep_core.models.engine import choose_engine
from ccrep_core.models.saved import read_arrays, read_config
from ccrep_core.models.torch_engine import TorchEngine
from ccrep_core.tasks.messages.config import MessagesConfig
from ccrep_core.tasks.messages.graph import decoder_graph
from ccrep_core.tasks.messages.tree import Node, TokenTree
from ccrep_core.tasks.review.dossier import dossier_of
from ccrep_core.tasks.review.reviewer import Reviewer
from ccrep_core.training.boosting import trees_of

MESSAGES = WEIGHTS / "messages"
CONFIG = read_config(MESSAGES, MessagesConfig)
PROMPT = "Change:\nM pool.py +2\n+ def close_idle(self):\nWords: close idle\nSubject:"
ENDINGS = [" Add", " Close idle", " Fix", " Add a", " pool:", " Close", " Add close_", " Use the"]


@pytest.fixture(scope="module")
def plain_odds(models):
    """Each text's tokens, and transformers' own log-probabilities after the last."""
    folder = fetch(CONFIG.backbone)
    model = with_adapter(folder, CONFIG.rank, CONFIG.layers, torch.float32, "eager").eval()
    load_trained(model, read_arrays(MESSAGES, "adapter"))
    prompt, *endings = (load_tokenizer(folder).encode(text).ids for text in (PROMPT, *ENDINGS))
    prompt = [model.config.bos_token_id, *prompt]
    with torch.no_grad():
        logits = [model(torch.tensor([prompt + ending])).logits[0, -1] for ending in endings]
    return prompt, endings, [row.log_softmax(-1).numpy() for row in logits]


@pytest.mark.parametrize(
    ("engine", "divergence"),
    [
        pytest.param(choose_engine("cpu-fp32"), 1e-4, id="fp32"),
        pytest.param(choose_engine("cpu"), 0.02, id="8-bit"),
        pytest.param(TorchEngine("cpu", half=True, compiler="eager"), 0.02, id="as-on-cuda"),
    ],
)
def test_branches_of_the_tree_get_the_plain_models_odds(plain_odds, engine, divergence):
    prompt, endings, expected = plain_odds
    tree = TokenTree(engine, engine.load(decoder_graph(MESSAGES)), fetch(CONFIG.backbone))
    (root,) = tree.extend([(Node(), prompt)])
    pairs = zip(tree.fork().extend([(root, e) for e in endings]), expected, strict=True)
    found = [abs(np.exp(odds) @ (odds - node.next_odds)) for node, odds in pairs]
    assert np.mean(found) < divergence  # Rounding moves any one of them by luck.


@pytest.mark.parametrize(
    "engine", [choose_engine("cpu"), TorchEngine("cpu", half=True)], ids=["8-bit", "half"]
)
def test_fast_scores_are_close_to_fp32(engine, models):
    lines = FIXED_POOL.splitlines()
    changes = [
        change_of("pool.py", "-pass", *(f"+{line}" for line in lines[:n])) for n in (1, 8, 17)
    ]
    dossiers = [dossier_of(change, "Fix a leak", "", Past([])) for change in changes]
    fast, plain = (
        Reviewer(WEIGHTS / "review", one).assess(dossiers)
        for one in (engine, choose_engine("cpu-fp32"))
    )
    for quick, exact in zip(fast, plain, strict=True):
        assert astuple(quick.logits) == pytest.approx(astuple(exact.logits), abs=0.08)


def test_trees_as_arrays_predict_as_lightgbm_does():
    rows = np.random.default_rng(0).normal(size=(500, 4)).astype(np.float32).round(1)
    data = lightgbm.Dataset(rows, rows[:, 0] * rows[:, 1] > 0)
    booster = lightgbm.train({"objective": "binary", "verbosity": -1, "num_threads": 1}, data, 20)
    assert trees_of(booster)(rows) == pytest.approx(booster.predict(rows, raw_score=True), abs=1e-5)
