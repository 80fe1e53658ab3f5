from functools import partial
from itertools import product

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from torch.utils._python_dispatch import TorchDispatchMode

from ire2f_allennlp import Edge, Sentence
from ire2f_allennlp.formats.sdp import Sdp
from ire2f_allennlp.modules.draft import Edges
from ire2f_allennlp.refiners.hord import Hord
from ire2f_allennlp.structures.graph import Graph
from ire2f_allennlp.structures.single_tree import SingleTree
from ire2f_allennlp.structures.tree import Tree
from tests.drafts import (
    LENGTHS,
    WIDTH,
    GraphWithLoops,
    assert_same_values_and_gradients,
    first_draft,
    probabilities_by_pair,
    randomized,
    scores_by_pair,
)
from tests.helpers import peak_bytes

PARTS = ["sibling", "grandparent", "coparent"]


def by_a_triple_loop(factors, first, structure, nodes, iterations):
    def score(part, *roles):
        if part not in factors:
            return 0
        return torch.stack([factors[part][role][word] for role, word in roles]).prod(0).sum()

    scores = first
    for _ in range(iterations):
        q = dict.fromkeys(product(range(nodes), repeat=2), 0)
        q |= probabilities_by_pair(scores, structure)
        scores = dict(first)
        for (i, j), k in product(first, range(nodes)):
            if k not in (i, j):
                scores[i, j] = scores[i, j] + (
                    q[i, k] * score("sibling", (1, i), (0, j), (0, k))
                    + q[k, j] * score("coparent", (0, i), (1, j), (0, k))
                    + q[j, k] * score("grandparent", (0, i), (2, j), (1, k))
                    + q[k, i] * score("grandparent", (0, k), (2, i), (1, j))
                )
    return scores


@pytest.mark.parametrize("parts", [PARTS, *([part] for part in PARTS)], ids="+".join)
@pytest.mark.parametrize("structure_class", [Tree, SingleTree, Graph, GraphWithLoops])
def test_agrees_with_a_triple_loop(structure_class, parts):
    draft, context, structure = first_draft(structure_class)
    draft.edge_scores.data += 3  # so that a graph's edges are likely enough to be heard
    hord = randomized(Hord(WIDTH, structure.one_head, rank=3, parts=parts))
    *early, last = hord(draft, context, structure)
    assert [d.supervised for d in (*early, last)] == [False, False, True]
    for row, words in enumerate(LENGTHS):
        factors = {k: [f[row] for f in v] for k, v in hord.factors_of(context).items()}
        first = scores_by_pair(draft, context, row)[0]
        expected = by_a_triple_loop(factors, first, structure, words + 1, 3)
        found = scores_by_pair(last, context, row)[0]
        assert words < 3 or max(abs(found[pair] - first[pair]) for pair in first) > 0.01
        inputs = [context.encoded, *(hord.parameters() if words > 2 else ())]
        assert_same_values_and_gradients(found.values(), expected.values(), inputs)


def test_coparents_are_the_default_only_where_a_word_may_have_two_heads():
    assert Hord(WIDTH, one_head=True).parts == PARTS[:2]
    assert Hord(WIDTH, one_head=False).parts == PARTS
    with pytest.raises(ConfigurationError, match="siblings"):
        Hord(WIDTH, True, parts=["siblings"])


class CountValues(TorchDispatchMode):
    values = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        self.values += result.numel() if isinstance(result, torch.Tensor) else 0
        return result


def test_memory_grows_as_the_square_of_the_length():
    def values_made(words):
        draft, context, structure = first_draft(Graph, [words])
        with CountValues() as count:
            *_, last = Hord(WIDTH, False, rank=150)(draft, context, structure)
            last.edge_scores.sum().backward()
        return count.values

    at_500 = values_made(500)
    assert values_made(1000) < 4.1 * at_500
    assert at_500 < 500**3


@pytest.mark.parametrize("structure_class", [Tree, SingleTree])
def test_a_label_weight_interpolates_the_mean_losses(structure_class):
    draft, context, structure = first_draft(partial(structure_class, label_weight=0.1))
    gold = [(0, 1, 2), (0, 2, 0), (0, 3, 2), (0, 4, 3), (1, 1, 0), (1, 2, 1)]
    edge_terms, label_terms = [], []
    for row in range(2):
        edges, labels = scores_by_pair(draft, context, row)
        for (i, j), p in probabilities_by_pair(edges, structure).items():
            if (row, j, i) in gold:
                edge_terms.append(-p.log())
                label_terms.append(-labels[i, j].log_softmax(0)[1])
            elif structure_class is SingleTree:
                edge_terms.append(-(1 - p).log())
    expected = (
        2 * 6 * (0.9 * torch.stack(edge_terms).mean() + 0.1 * torch.stack(label_terms).mean())
    )
    found = structure.loss(
        draft, context, Edges.between(*torch.tensor(gold).T, 5), torch.ones(6).long()
    )
    torch.testing.assert_close(found, expected)


def test_a_sentence_of_500_words_trains_within_2_gb(tmp_path):
    chain = Sentence(["word"] * 500, [Edge(word, word + 1, "ARG") for word in range(1, 500)])
    (tmp_path / "data").write_text(Sdp().render(chain))
    settings = "{'model.refiners': [{type: 'hord', rank: 150}], 'trainer.num_epochs': 1}"
    command = "train", "training_config/sdp/large.jsonnet", "-s", tmp_path / "run", "-o", settings
    paths = dict.fromkeys(["TRAIN_PATH", "DEV_PATH"], tmp_path / "data")
    assert peak_bytes("allennlp", *command, env=paths) < 2e9
