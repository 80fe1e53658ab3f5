from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ire2f_allennlp.modules.draft import FORBIDDEN
from ire2f_allennlp.structures.spanning_tree import best_trees
from tests.helpers import is_tree


@cache
def all_trees(words):
    return np.array([heads for heads in product(range(words + 1), repeat=words) if is_tree(heads)])


@settings(max_examples=300)
@given(
    lengths=st.lists(st.integers(1, 6), min_size=1, max_size=4),
    seed=st.integers(0, 2**32),
    scale=st.sampled_from([0, 1e-3, 1, 1e3]),
    root_bonus=st.sampled_from([-5, 0, 5]),
    ties=st.booleans(),
)
def test_decoder_finds_the_best_of_all_trees(lengths, seed, scale, root_bonus, ties):
    nodes = max(lengths) + 1
    scores = np.random.default_rng(seed).normal(size=(len(lengths), nodes, nodes))
    scores[:, :, 0] += root_bonus
    scores = (scale * (scores.round() if ties else scores)).astype(np.float32)
    for row, length in enumerate(lengths):
        scores[row, :, length + 1 :] = FORBIDDEN
        np.fill_diagonal(scores[row], FORBIDDEN)

    decoded = best_trees(scores, np.array(lengths))

    for table, heads, length in zip(scores.astype(float), decoded, lengths, strict=True):
        words = np.arange(1, length + 1)
        assert is_tree(heads[words])
        best = table[words, all_trees(length)].sum(1).max()
        assert table[words, heads[words]].sum() == pytest.approx(best, rel=1e-9, abs=1e-9)


def test_a_long_chain_and_a_long_cycle():
    scores = np.zeros((2, 65, 65), np.float32)
    scores[:, np.arange(1, 65), np.arange(64)] = 1
    scores[1, 2, 64] = 2
    heads = best_trees(scores, np.array([64, 64]))
    assert heads[0, 1:].tolist() == list(range(64))
    assert is_tree(heads[1, 1:])
