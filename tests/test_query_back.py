import numpy as np
import pytest
import torch
from support import change_of

from ccrep_core.change.model import Change
from ccrep_core.models.backbones import Backbone, fetch, load_tokenizer
from ccrep_core.models.engine import choose_engine
from ccrep_core.models.layout import Side, lay_out
from ccrep_core.models.query_back import Branch, PackedLayer, query_back
from ccrep_core.tasks.encoding import encoder_graph, encoder_on
from ccrep_core.tasks.review.config import ReviewConfig
from ccrep_core.tasks.review.reading import Reader
from ccrep_core.tasks.sides import SideMaker

VARIANTS = ["token", "line", "hybrid"]
SMALL_ENCODER = Backbone("sentence-transformers/all-MiniLM-L6-v2")
WIDTH = 16


def side(ids, pairs):
    return Side(np.array(ids), np.r_[True, np.array(pairs[1:]) > 0], np.array(pairs))


def small(variant, layers, dropout):
    branch = Branch(WIDTH, 32, layers, dropout, dropout)
    return query_back(variant, branch, branch, dropout)


def vectors(model, embedding, changes):
    ids = torch.tensor(np.concatenate([one.ids for change in changes for one in change]))
    layout = lay_out(changes)
    return model(embedding(ids), type(layout)(*map(torch.tensor, layout)))


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_vector_does_not_depend_on_its_batch(variant):
    torch.manual_seed(0)
    model, embedding = small(variant, 2, 0.1).eval(), torch.nn.Embedding(99, WIDTH)
    changes = [
        (side([1, 2, 3], [0, 1, 1]), side([1, 4], [0, 1])),
        (side([1], [0]), side(range(90), [0] + [1] * 70 + [2] * 19)),
        (side([5, 6], [0, 0]), side([5, 6], [0, 0])),
    ]
    alone = torch.cat([vectors(model, embedding, [change]) for change in changes])
    assert torch.allclose(vectors(model, embedding, changes), alone, atol=1e-5)
    assert alone.isfinite().all()


def test_the_packed_layer_is_torchs_transformer_layer():
    torch.manual_seed(0)
    ours = PackedLayer(WIDTH, 32, 0)
    theirs = torch.nn.TransformerEncoderLayer(WIDTH, 4, 32, 0, batch_first=True)
    theirs.self_attn.in_proj_weight, theirs.self_attn.in_proj_bias = ours.project_in.parameters()
    theirs.self_attn.out_proj = ours.project_out
    theirs.linear1, _, theirs.linear2 = ours.feed_forward
    rows = torch.randn(5, WIDTH)
    packed = ours(rows, torch.tensor([[0, 1, -1], [2, 3, 4]]), torch.tensor([0, 1, 3, 4, 5]))
    assert torch.allclose(packed, torch.cat([theirs(rows[:2]), theirs(rows[2:])]), atol=1e-5)


@pytest.mark.parametrize("variant", VARIANTS)
def test_it_tells_changes_apart_by_the_changed_line_alone(variant):
    torch.manual_seed(0)
    model, embedding = small(variant, 1, 0), torch.nn.Embedding(9, WIDTH)
    same_code = [1, 2, 3, 4]
    changes = [(side(same_code, p), side(same_code, p)) for p in ([1, 1, 0, 0], [0, 0, 2, 2])]
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(30):
        logits = vectors(model, embedding, changes)[:, :2]
        loss = torch.nn.functional.cross_entropy(logits, torch.tensor([0, 1]))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    assert loss < 0.1


def test_line_pairs_keep_the_references_positions_without_its_padding():
    layout = lay_out([(side([7, 8, 9], [0, 1, 1]), side([7, 5], [0, 1]))])
    assert layout.line_positions.tolist() == [0, 1, 65, 66, 67]
    assert layout.line_tokens.tolist() == [0, 2 + 4, 1, 2 + 1, 2 + 2]


@pytest.fixture(scope="module")
def small_encoder():
    return fetch(SMALL_ENCODER)


def test_sides_flag_only_what_changed_and_cover_every_file(small_encoder):
    tokenizer = load_tokenizer(small_encoder)
    maker = SideMaker(tokenizer, 40)
    before, after = maker.sides(change_of("a.py", " keep", "-say [SEP] one", "+say [SEP] two"))
    assert [tokenizer.id_to_token(i) for i in after.ids[after.flags]] == ["[CLS]", "two"]
    assert list(before.ids).count(tokenizer.token_to_id("[SEP]")) == 1

    files = change_of("a.py", *["+first"] * 99).files + change_of("b.py", "+second").files
    before, after = maker.sides(Change(files))
    assert (len(before.ids), len(after.ids)) == (2, 40)
    assert tokenizer.token_to_id("second") in after.ids


def test_another_encoder_reads_the_same_with_and_without_padding(small_encoder):
    encode = encoder_on(choose_engine("cpu-fp32"), encoder_graph(SMALL_ENCODER, 2))
    reader = Reader(ReviewConfig(SMALL_ENCODER, layers=2), encode)
    short, long = (reader.tokenize(change_of("a.py", "+word" * n), "") for n in (1, 30))
    (alone,), (padded, _) = reader.read([short]), reader.read([short, long])
    assert np.allclose(alone.code, padded.code, atol=1e-4)
