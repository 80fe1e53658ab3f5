"""Random drafts of two sentences, for comparing refiners with their equations."""

import torch
from allennlp.data import Vocabulary

from ire2f_allennlp.modules.draft import Context, Edges
from ire2f_allennlp.modules.scorer import BiaffineScorer
from ire2f_allennlp.structures.graph import PRIOR, Graph, IndependentEdges
from ire2f_allennlp.structures.tree import Tree

WIDTH, DRAFT_WIDTH, LABELS, LENGTHS = 6, 5, 3, [4, 2]
VOCAB = Vocabulary(tokens_to_add={"edge_labels": ["a", "b", "c"]})


class GraphWithLoops(Graph):
    """The edges that semantic roles allow."""

    def allowed_edges(self, mask, sentences):
        words = mask & (torch.arange(mask.size(1)) > 0)
        return words[:, :, None] & words[:, None, :]


def randomized(module):
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    return module.eval()


def first_draft(structure_class=Tree, lengths=LENGTHS):
    torch.manual_seed(0)
    structure = structure_class(VOCAB)
    mask = torch.arange(max(lengths) + 1) <= torch.tensor(lengths)[:, None]
    encoded = torch.randn(*mask.shape, WIDTH, requires_grad=True)
    context = Context(encoded[:, 1:], encoded, mask, structure.allowed_edges(mask, []))
    return randomized(BiaffineScorer(WIDTH, LABELS, DRAFT_WIDTH, 4))(context), context, structure


def scores_by_pair(draft, context, row):
    """{(head, dependent): score} for edges, and for their labels."""
    nodes = context.mask.size(1)
    edges, labels = {}, {}
    for j, i in context.allowed[row].nonzero().tolist():
        edges[i, j] = draft.edge_scores[row, j, i]
        labels[i, j] = draft.score_labels(Edges.between(torch.tensor([row]), j, i, nodes))[0]
    return edges, labels


def probabilities_by_pair(edges, structure):
    if isinstance(structure, IndependentEdges):
        return {pair: 1 / (1 + (-score - PRIOR).exp()) for pair, score in edges.items()}
    return {
        (i, j): score.exp() / sum(rival.exp() for (_, word), rival in edges.items() if word == j)
        for (i, j), score in edges.items()
    }


def assert_same_values_and_gradients(found, expected, inputs):
    """Of two lists of tensors."""
    found, expected = (torch.cat([value.flatten() for value in side]) for side in (found, expected))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    weights = torch.randn_like(found)
    gradients = [
        torch.autograd.grad(side @ weights, inputs, retain_graph=True) for side in (found, expected)
    ]
    assert all(gradient.any() for gradient in gradients[0])
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)
