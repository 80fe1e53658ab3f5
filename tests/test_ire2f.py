from itertools import product

import pytest
import torch

from ire2f_allennlp.modules.draft import MAX_HEADS, Edges
from ire2f_allennlp.refiners.ire2f import Ire2f
from ire2f_allennlp.refiners.sparse import likely_edges
from ire2f_allennlp.sentence import Edge, InputError, Sentence
from ire2f_allennlp.structures.graph import PRIOR, Graph
from ire2f_allennlp.structures.tree import Tree
from tests.drafts import LABELS, LENGTHS, WIDTH, first_draft, randomized, scores_by_pair

ABLATIONS = ["shortcut", "relation_attention", "feedforward", "residual"]


def by_the_equations(refiner, encoded, edges, labels, removed, structure_class):
    h, d = (list(role) for role in refiner.roles(encoded).chunk(2, -1))
    for _ in range(refiner.iterations):
        from_heads = [torch.zeros_like(vector) for vector in h]
        from_dependents = [torch.zeros_like(vector) for vector in h]
        for i, j in edges:
            p_edge = edges[i, j].exp() / sum(s.exp() for (_, w), s in edges.items() if w == j)
            if structure_class is Graph:
                p_edge = 1 / (1 + (-edges[i, j] - PRIOR).exp())
            relation = p_edge
            if removed != "relation_attention":
                p_label = labels[i, j].softmax(0)
                table = refiner.relations.weight.T
                relation = sum(p_edge * p_label[k] * table[k] for k in range(LABELS))
            from_heads[j] = from_heads[j] + relation * h[i]
            from_dependents[i] = from_dependents[i] + relation * d[j]
        carry = removed != "residual"
        for w in range(len(h)):
            h[w] = carry * h[w] + refiner.update_heads(from_dependents[w][None])[0]
            d[w] = carry * d[w] + refiner.update_dependents(from_heads[w][None])[0]
        carry = removed != "shortcut"
        query, label = refiner.edges.query, refiner.labels.linear
        edges = {
            (i, j): carry * s + h[i] @ query.weight @ d[j] + h[i] @ query.bias
            for (i, j), s in edges.items()
        }
        labels = {
            (i, j): carry * s + label.weight @ (h[i] * d[j]) + label.bias
            for (i, j), s in labels.items()
        }
        yield edges, labels


@pytest.mark.parametrize("structure_class", [Tree, Graph])
@pytest.mark.parametrize("removed", [None, *ABLATIONS])
def test_sparse_form_with_every_edge_equals_the_equations(removed, structure_class):
    draft, context, structure = first_draft(structure_class)
    settings = {name: name != removed for name in ABLATIONS}
    refiner = randomized(Ire2f(WIDTH, LABELS, 3, 4, candidates=9, min_probability=0, **settings))
    drafts = list(refiner(draft, context, structure))
    assert len(drafts) == 3
    found, expected = [], []
    for row in range(len(LENGTHS)):
        start = scores_by_pair(draft, context, row)
        loops = by_the_equations(refiner, context.encoded[row], *start, removed, structure_class)
        for refined, tables in zip(drafts, loops, strict=True):
            for ours, theirs in zip(scores_by_pair(refined, context, row), tables, strict=True):
                found += [ours[pair].flatten() for pair in theirs]
                expected += [theirs[pair].flatten() for pair in theirs]
    found, expected = torch.cat(found), torch.cat(expected)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    inputs = [context.encoded, *refiner.parameters()]
    gradients = [torch.autograd.grad(s.sum(), inputs, retain_graph=True) for s in (found, expected)]
    torch.testing.assert_close(*gradients, atol=1e-2, rtol=1e-3)


def test_each_ablation_but_the_sums_removes_weights():
    def size(**settings):
        return sum(p.numel() for p in Ire2f(WIDTH, LABELS, **settings).parameters())

    assert size(relation_attention=False) < size() == size(shortcut=False) == size(residual=False)
    assert size(feedforward=False) < size()


def test_an_untrained_refiner_changes_nothing():
    draft, context, structure = first_draft()
    *_, last = Ire2f(WIDTH, LABELS)(draft, context, structure)
    edges = Edges.where(context.allowed)
    assert torch.equal(last.edge_scores, draft.edge_scores)
    assert torch.equal(last.score_labels(edges), draft.score_labels(edges))


def test_kept_edges_are_the_best_few_and_all_the_likely_ones():
    rows = [[0.5, 0.3, 0.15, 0.05], [0.995, 0.005, 0, 0], [0.9, 0.8, 0.7, 0.1], [0, 0, 0, 0]]
    kept = likely_edges(torch.tensor([rows]), candidates=2, min_probability=0.01)
    pairs = list(zip(kept.dependents.tolist(), kept.heads.tolist(), strict=True))
    assert pairs == [(0, 0), (0, 1), (1, 0), *product([2], [0, 1, 2])]


def test_the_graph_loss_is_binary_cross_entropy_over_allowed_pairs():
    draft, context, structure = first_draft(Graph)
    gold = [(0, 1, 0), (0, 1, 3), (1, 2, 1), (1, 2, 2)]  # the self-loop is not allowed
    expected = 0
    for cell in map(tuple, context.allowed.nonzero().tolist()):
        probability = (draft.edge_scores[cell] + PRIOR).sigmoid()
        expected -= (probability if cell in gold else 1 - probability).log()
    edges = Edges.between(*torch.tensor(gold).T, context.mask.size(1))
    torch.testing.assert_close(structure.edge_loss(draft.edge_scores, context, edges), expected)


def test_a_word_keeps_only_its_best_heads_of_very_many():
    _, context, structure = first_draft(Graph, [MAX_HEADS + 5])
    scores = context.forbid(torch.zeros_like(context.allowed))
    scores[0, 1, 2:] = 5 + torch.arange(MAX_HEADS + 4) / 100
    scores[0, 2, 3] = 5
    expected = [(1, head) for head in range(6, MAX_HEADS + 6)] + [(2, 3)]
    kept = likely_edges(structure.probabilities(scores, context), 3, min_probability=0.1)
    for edges in (kept, structure.best_edges(scores, context)):
        pairs = zip(edges.dependents.tolist(), edges.head_positions.tolist(), strict=True)
        assert list(pairs) == expected
    edges = [Edge(head, 1, "a") for head in range(2, MAX_HEADS + 3)]
    structure.check_kept(Sentence(["a"] * 70, edges[1:]))
    with pytest.raises(InputError, match="word 1 is given more than 64 heads"):
        structure.check_kept(Sentence(["a"] * 70, edges))
