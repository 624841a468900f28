"""The packed and cached paths give what the papers' dense way of computing gives."""

import pytest
import torch
from dense import Uncached, dense_logits
from test_decoders import copying
from tiny_designs import example, examples_by, one_line_dropped, tiny

from ccrep_core.models.backbones import pin
from ccrep_core.models.search import beam_search
from ccrep_core.tasks.designs.loading import new_network


@pytest.mark.parametrize("preset", ["defects-line", "patches-hybrid"])
def test_packed_scores_are_the_dense_ones(preset, backbone):
    examples = [*examples_by(one_line_dropped, 3), example(["+open the file"] * 9), example(["+"])]
    design = tiny(preset, pin(str(backbone)).name, width=None, line_layers=2)
    model = new_network(design, examples, None).eval()
    dense = dense_logits(model, [*map(model.item, examples)], design.lines)
    assert model.predict(examples) == pytest.approx(dense, abs=1e-5)


@torch.no_grad()
def test_the_cache_changes_no_beam():
    torch.manual_seed(0)
    decoder, source = copying()
    cached, plain = (
        beam_search(d.eval(), source, [3] * 8, 3, by_mean=False)
        for d in (decoder, Uncached(decoder))
    )
    assert cached == plain
