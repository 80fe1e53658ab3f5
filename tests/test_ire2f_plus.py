from itertools import product

import pytest
import torch
from torch.nn import functional

from ire2f_allennlp.modules.draft import Edges
from ire2f_allennlp.refiners.ire2f_plus import Ire2fPlus, crossings
from ire2f_allennlp.structures.graph import Graph
from ire2f_allennlp.structures.tree import Tree
from tests.drafts import (
    LABELS,
    LENGTHS,
    WIDTH,
    GraphWithLoops,
    assert_same_values_and_gradients,
    first_draft,
    probabilities_by_pair,
    randomized,
    scores_by_pair,
)

OWN_WIDTH, MAX_DISTANCE = 4, 2


def cross(one, other):
    (a, b), (c, d) = sorted([sorted(one), sorted(other)])
    return a < c < b < d


@pytest.mark.parametrize("nodes", [1, 2, 4, 9])
def test_crossings_are_those_of_an_enumeration(nodes):
    edges = torch.rand(2, nodes, nodes, generator=torch.Generator().manual_seed(nodes))
    pairs = list(product(range(nodes), repeat=2))
    expected = torch.zeros_like(edges)
    for pair, other in product(pairs, pairs):
        expected[:, *pair] += cross(pair, other) * edges[:, *other]
    torch.testing.assert_close(crossings(edges), expected, atol=1e-4, rtol=0)


def normalised(messages):
    return functional.layer_norm(sum(messages, torch.zeros(OWN_WIDTH)), [OWN_WIDTH], eps=1e-2)


def by_the_equations(refiner, encoded, edges, labels, structure):
    h, d = (list(role) for role in refiner.roles(encoded).chunk(2, -1))
    table = refiner.relations.weight.T.view(2, LABELS, 4, OWN_WIDTH)
    first = probabilities_by_pair(edges, structure)
    kept = [edge for edge in first if first[edge] > refiner.min_probability]
    for _ in range(refiner.iterations):
        p = {e: p for e, p in probabilities_by_pair(edges, structure).items() if e in kept}
        up, down = {}, {}
        for i, j in kept:
            p_label = labels[i, j].softmax(0)
            parts = sum(p[i, j] * p_label[k] * table[int(i >= j), k] for k in range(LABELS))
            up[i, j], down[i, j] = parts[0] * d[j] + parts[2], parts[1] * h[i] + parts[3]
        below = [normalised(up[e] for e in kept if e[0] == w) for w in range(len(h))]
        above = [normalised(down[e] for e in kept if e[1] == w) for w in range(len(h))]
        old_h, old_d = h, d
        h, d = (
            [v + update(torch.cat([below[w], above[w], v])) for w, v in enumerate(vectors)]
            for vectors, update in [(h, refiner.update_heads), (d, refiner.update_dependents)]
        )
        edges, labels = dict(edges), dict(labels)
        for i, j in edges:
            offset = i and max(-MAX_DISTANCE, min(i - j, MAX_DISTANCE)) + MAX_DISTANCE + 1
            step = h[i] @ refiner.edges.query(d[j]) + refiner.edges.distance(d[j])[offset]
            label_step = refiner.labels.linear(h[i] * d[j])
            if refiner.conflicts is not None:
                counted = [e for e in p if cross(e, (i, j)) and (e[0] or structure.one_head)]
                a, b = refiner.conflicts(d[j])
                step = step + a * sum((p[e] for e in counted), torch.tensor(0)).detach().log1p()
                step = step + b * p.get((j, i), torch.tensor(0)).detach()
            if review := refiner.review:
                siblings = normalised(up[e] for e in kept if e[0] == i and e[1] != j)
                other_heads = normalised(down[e] for e in kept if e[1] == j and e[0] != i)
                own = old_h[i] * old_d[j], labels[i, j].softmax(0)
                hidden = review.edge(torch.cat([siblings, other_heads, *own]))
                hidden = hidden + review.head(torch.cat([old_h[i], above[i]]))
                hidden = hidden + review.dependent(torch.cat([old_d[j], below[j]]))
                output = review.output((hidden + review.offsets[offset]).relu())
                step, label_step = step + output[0] * ((i, j) in kept), label_step + output[1:]
            edges[i, j], labels[i, j] = edges[i, j] + step, labels[i, j] + label_step
        yield edges, labels


@pytest.mark.parametrize("structure_class", [Tree, Graph, GraphWithLoops])
@pytest.mark.parametrize("switches", [{}, {"conflicts": False}, {"review": False}], ids=str)
def test_it_equals_the_equations_on_kept_edges_and_on_others(structure_class, switches):
    draft, context, structure = first_draft(structure_class)
    probabilities = structure.probabilities(draft.edge_scores, context)[context.allowed]
    threshold = probabilities.quantile(0.3).item()
    settings = {"candidates": 9, "min_probability": threshold, "early_exit": False}
    settings |= {"one_head": structure.one_head, "max_distance": MAX_DISTANCE}
    refiner = randomized(Ire2fPlus(WIDTH, LABELS, 2, OWN_WIDTH, **settings, **switches))
    drafts = list(refiner(draft, context, structure))
    found, expected = [], []
    for row in range(len(LENGTHS)):
        start = scores_by_pair(draft, context, row)
        loops = by_the_equations(refiner, context.encoded[row], *start, structure)
        for refined, tables in zip(drafts, loops, strict=True):
            for ours, theirs in zip(scores_by_pair(refined, context, row), tables, strict=True):
                found += [ours[pair] for pair in theirs]
                expected += theirs.values()
    assert_same_values_and_gradients(found, expected, [context.encoded, *refiner.parameters()])


def test_untrained_it_changes_nothing():
    draft, context, structure = first_draft()
    *_, last = Ire2fPlus(WIDTH, LABELS)(draft, context, structure)
    edges = Edges.where(context.allowed)
    assert torch.equal(last.edge_scores, draft.edge_scores)
    assert torch.equal(last.score_labels(edges), draft.score_labels(edges))
