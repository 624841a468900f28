"""Beam search with its cache, against teacher forcing and against trying every sequence."""

from itertools import product

import pytest
import torch

from ccrep_core.models.codisum import BiGru, Code, Codisum
from ccrep_core.models.copy_decoder import CopyDecoder
from ccrep_core.models.lstm_decoder import LstmDecoder
from ccrep_core.models.search import END, PAD, START, Source, beam_search

VOCABULARY, MEMORY = 7, 12
SIZES = {"memory": MEMORY, "width": 8, "layers": 2, "embedding": 6, "attention": 5, "dropout": 0}
# Ids 7 and 8 are only in their sources.
SYMBOLS = torch.tensor([[7, 4, 7, 5], [6, 8, PAD, PAD]])


def lstm():
    return LstmDecoder(VOCABULARY, **SIZES), Source(
        torch.randn(2, 4, MEMORY), SYMBOLS == PAD, SYMBOLS
    )


def copying():
    return CopyDecoder(VOCABULARY, **SIZES, heads=2, steps=9), lstm()[1]


def codisum():
    sizes = {name: size for name, size in SIZES.items() if name != "memory"}
    model = Codisum(VOCABULARY, 6, **sizes, sign_embedding=3, semantics="aligned", copying=True)
    names = torch.tensor([[4, 5], [6, PAD]]), torch.tensor([[0, -1, 0, -1], [-1, 1, -1, -1]])
    return model, model.encode(Code(SYMBOLS, SYMBOLS % 3, *names, torch.tensor([[0], [1]])))


@pytest.fixture(params=[lstm, copying, codisum])
def decoding(request):
    torch.manual_seed(0)
    with torch.no_grad():
        decoder, source = request.param()
        yield decoder.eval(), source


def stepwise(decoder, source, ids):
    cache, odds = decoder.start(source), []
    for previous, wanted in zip([START, *ids], ids, strict=False):
        following, cache = decoder.step(cache, torch.tensor([[previous]]))
        odds.append(following[0, 0, wanted].item())
    return odds


def row_of(source, row):
    return Source(*(part[row : row + 1] for part in source))


def test_steps_with_a_cache_agree_with_teacher_forcing(decoding):
    decoder, source = decoding
    copied = 6 if isinstance(decoder, LstmDecoder) else 8
    targets = [5, copied, 4, END]
    forced = decoder(source, torch.tensor([[4, END, PAD, PAD], targets]))[2:]
    assert stepwise(decoder, row_of(source, 1), targets) == pytest.approx(forced.tolist(), abs=1e-5)


def test_a_wide_beam_finds_the_likeliest_sequences(decoding):
    decoder, source = decoding
    found = beam_search(decoder, source, [99] * 3, 99, by_mean=False)
    for row in range(2):
        symbols = [4, 5, 6] if isinstance(decoder, LstmDecoder) else [4, 5, 6, 7 + row]
        every = [list(ids) for length in (1, 2, 3) for ids in product(symbols, repeat=length)]
        every.sort(key=lambda ids: -sum(stepwise(decoder, row_of(source, row), [*ids, END][:3])))
        assert found[row][:8] == every[:8]


def test_a_source_is_decoded_the_same_alone(decoding):
    decoder, source = decoding
    together = beam_search(decoder, source, [3] * 8, 3, by_mean=True)
    assert together == [
        beam_search(decoder, row_of(source, n), [3] * 8, 3, by_mean=True)[0] for n in (0, 1)
    ]


def test_the_two_way_gru_is_torchs_on_each_sequence_alone():
    torch.manual_seed(0)
    ours, theirs = BiGru(3, 4, 2, 0), torch.nn.GRU(3, 4, 2, batch_first=True, bidirectional=True)
    for layer, (suffix, parts) in product(
        (0, 1), [("", ours.forwards), ("_reverse", ours.backwards)]
    ):
        for name, weights in parts[layer].named_parameters():
            getattr(theirs, f"{name[:-1]}{layer}{suffix}").data.copy_(weights)
    rows = torch.randn(2, 5, 3)
    (states, finals), (expected, hidden) = ours(rows, torch.tensor([5, 3])), theirs(rows[1:, :3])
    assert torch.allclose(states[1, :3], expected[0], atol=1e-6)
    assert torch.allclose(finals[1], hidden.view(2, 8), atol=1e-6)
