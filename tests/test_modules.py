import copy
from itertools import product

import pytest
import torch
from allennlp.data import Vocabulary
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from ire2f_allennlp.modules.biaffine import EdgeBiaffine, LabelBiaffine
from ire2f_allennlp.modules.bilstm import FusedBiLstm
from ire2f_allennlp.modules.draft import Edges
from ire2f_allennlp.modules.dropout import Dropout
from ire2f_allennlp.modules.embedders import CharacterBiLstm, CharacterCnn
from ire2f_allennlp.modules.linear import Linear
from tests.test_ire2f import randomized


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def test_bilstm_equals_torchs_packed_one():
    ours, stock = FusedBiLstm(3, 4, 2), nn.LSTM(3, 4, 2, batch_first=True, bidirectional=True)
    for name, parameter in stock.named_parameters():
        kind, layer = name.removesuffix("_reverse").rsplit("_l", 1)
        stack = ours.backwards if name.endswith("_reverse") else ours.forwards
        parameter.data = getattr(stack[int(layer)], f"{kind}_l0").data
    inputs, lengths = torch.randn(3, 5, 3), torch.tensor([2, 5, 1])
    mask = torch.arange(5) < lengths[:, None]
    packed = stock(pack_padded_sequence(inputs, lengths, True, enforce_sorted=False))[0]
    torch.testing.assert_close(ours(inputs, mask)[mask], pad_packed_sequence(packed, True)[0][mask])


def test_character_embedders_equal_one_word_at_a_time():
    vocab = Vocabulary(tokens_to_add={"characters": list("abcd")})
    cnn, lstm = CharacterCnn(vocab, 7, 3), CharacterBiLstm(vocab, 4, 3)
    spellings = torch.tensor([[2, 0, 0, 0], [3, 4, 5, 1], [5, 2, 0, 0]])
    rows = torch.tensor([[1, 0, 2, 1]])
    for position, row in enumerate(rows[0]):
        word = spellings[row][spellings[row] > 0]
        vectors = cnn.characters[nn.functional.pad(word, (2, 2))]
        windows = torch.stack([vectors[i : i + 5].flatten() for i in range(len(word))])
        expected = cnn.filters(windows).amax(0).relu()
        torch.testing.assert_close(cnn(spellings, rows)[0, position], expected)
        vectors = lstm.characters[word]
        ends = [lstm.lstm.forwards[0](vectors), lstm.lstm.backwards[0](vectors.flip(0))]
        expected = torch.cat([states[-1] for states, _ in ends])
        torch.testing.assert_close(lstm(spellings, rows)[0, position], expected)


def test_edge_scores_equal_the_formula():
    scorer = randomized(EdgeBiaffine(3, max_distance=2))
    h, d = torch.randn(2, 1, 6, 3)
    scores = scorer(h, d)[0]
    for j, i in product(range(6), repeat=2):
        bucket = 0 if i == 0 else 3 + max(-2, min(2, i - j))
        expected = h[0, i] @ scorer.query(d[0])[j] + scorer.distance(d[0])[j, bucket]
        torch.testing.assert_close(scores[j, i], expected)


def test_full_label_scores_equal_the_formula():
    scorer = randomized(LabelBiaffine(3, 4, diagonal=False))
    heads, dependents = torch.randn(2, 2, 3, 3)
    score = scorer(heads, dependents)
    edges = Edges(torch.randperm(18)[:12], nodes=3)
    h, d = edges.at_heads(heads), edges.at_dependents(dependents)
    pairs = torch.einsum("ea,kab,eb->ek", h, scorer.bilinear.weight.view(4, 3, 3), d)
    torch.testing.assert_close(score(edges), pairs + scorer.linear(torch.cat([h, d], 1)))
    assert score(Edges(edges.cells[:0], nodes=3)).shape == (0, 4)


@pytest.mark.parametrize("rows", [0, 1, 17, 1001])
def test_padded_linear_equals_the_plain_one(rows):
    layer, inputs = Linear(3, 2), torch.randn(rows, 3, 3)
    torch.testing.assert_close(layer(inputs), inputs @ layer.weight.T + layer.bias)


@pytest.mark.parametrize("rate", [0.004, 0.33, 0.9])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    dropout, ones = Dropout(rate), torch.ones(999, 1001)
    dropped = dropout(ones)
    assert (dropped == 0).float().mean() == pytest.approx(rate, abs=0.004)
    assert dropped.mean() == pytest.approx(1, abs=0.02)
    assert dropout.eval()(ones) is ones


def test_recurrent_dropout_drops_the_same_units_at_every_step(monkeypatch):
    torch.manual_seed(0)
    encoder = FusedBiLstm(4, 3, num_layers=2, recurrent_dropout=0.5)
    inputs, mask = torch.randn(2, 5, 4), torch.arange(5) < torch.tensor([[5], [3]])
    kept = torch.tensor([[1, 0, 1], [0, 1, 1]])
    monkeypatch.setattr(encoder.recurrent_dropout, "draw_kept", lambda like: kept.clone())
    found = encoder(inputs, mask)
    for row in range(2):  # which is to scale those units' recurrent weights in the fused kernel
        fused = copy.deepcopy(encoder).eval()
        for lstm in (*fused.forwards, *fused.backwards):
            lstm.weight_hh_l0.data *= 2 * kept[row]
        torch.testing.assert_close(found[row, mask[row]], fused(inputs, mask)[row, mask[row]])
