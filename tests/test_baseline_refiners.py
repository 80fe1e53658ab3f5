"""SRD, JSSRD and the GNN, against their equations."""

from dataclasses import replace
from itertools import product

import pytest
import torch
from torch.nn.functional import leaky_relu

from ire2f_allennlp.modules.graph_transformer import GraphAttention
from ire2f_allennlp.refiners import srd
from ire2f_allennlp.refiners.gnn import Gnn
from ire2f_allennlp.refiners.jssrd import Jssrd
from ire2f_allennlp.structures.graph import Graph
from ire2f_allennlp.structures.tree import Tree
from tests.drafts import (
    DRAFT_WIDTH,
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


@pytest.mark.parametrize("floor", [0, 0.2])
@pytest.mark.parametrize("structure_class", [Tree, GraphWithLoops])
def test_srd_merges_as_its_equations_say(structure_class, floor, monkeypatch):
    monkeypatch.setattr(srd, "_VALUES_AT_A_TIME", 80)  # two rows
    draft, context, structure = first_draft(structure_class)
    draft.edge_scores.data += 3
    refiner = randomized(srd.Srd(WIDTH, LABELS, hidden_size=3, width=4, min_probability=floor))
    *_, last = refiner(draft, context, structure)
    for row, words in enumerate(LENGTHS):
        edges, labels = first_edges, first_labels = scores_by_pair(draft, context, row)
        for merge in refiner.merges:
            alone = merge.encoder(context.embedded[[row], :words], torch.ones(1, words).bool())[0]
            h, d = merge.roles(torch.cat([torch.zeros(1, 6), alone])).chunk(2, -1)
            q = probabilities_by_pair(edges, structure)
            r = {pair: p * (p > floor) * labels[pair].softmax(0) for pair, p in q.items()}
            v = {
                (i, j): torch.sigmoid(
                    h[i]
                    + d[j]
                    + merge.head_mass.weight @ sum(r[pair] for pair in r if pair[0] == i)
                    + merge.dependent_mass.weight @ sum(r[pair] for pair in r if pair[1] == j)
                    + merge.own_mass.weight @ r[i, j]
                )
                for i, j in r
            }
            edges = {pair: first_edges[pair] + merge.edge @ v[pair] for pair in v}
            labels = {pair: first_labels[pair] + merge.labels(v[pair][None])[0] for pair in v}
        found = [score for table in scores_by_pair(last, context, row) for score in table.values()]
        expected = [*edges.values(), *labels.values()]
        assert_same_values_and_gradients(found, expected, [context.encoded])


def test_graph_attention_agrees_with_loops():
    torch.manual_seed(0)
    attention = randomized(GraphAttention(6, heads=2, relations=4))
    states, relations = torch.randn(1, 5, 6, requires_grad=True), torch.randint(4, (1, 5, 5))
    found = attention(states, relations, torch.arange(5)[None] < 4)[0, :4]
    q, k, v = attention.inputs(states[0]).view(5, 3, 2, 3).unbind(1)
    heard = []
    for a, head in product(range(4), range(2)):
        r = relations[0, a]
        e = [q[a, head] @ (k[b, head] + attention.keys[r[b]]) / 3**0.5 for b in range(4)]
        weights = torch.stack(e).softmax(0)
        heard.append(sum(weights[b] * (v[b, head] + attention.values[r[b]]) for b in range(4)))
    expected = attention.output(torch.cat(heard).view(4, 6))
    assert_same_values_and_gradients([found], [expected], [states, *attention.parameters()])


@pytest.mark.parametrize("structure_class", [Tree, Graph])
def test_jssrd_reads_the_graph_that_the_last_draft_decodes_to(structure_class):
    draft, context, structure = first_draft(structure_class)
    draft = replace(draft, edge_scores=draft.edge_scores + 4)
    refiner = randomized(Jssrd(WIDTH, LABELS, width=8, edge_dim=4, label_dim=4))
    read = []
    for encoder in refiner.encoders:
        encoder.register_forward_pre_hook(lambda _, inputs: read.append(inputs[1]))
    drafts = [draft, *refiner(draft, context, structure)]
    for relations, given in zip(read, drafts[:-1], strict=True):
        graph = structure.decode(given, context)
        places = zip(*torch.unravel_index(graph.edges.cells, relations.shape), strict=True)
        edges = list(zip(places, graph.labels, strict=True))
        expected = torch.zeros_like(relations)
        for (row, word, head), label in edges:
            expected[row, head, word] = 1 + LABELS + label
        for (row, word, head), label in edges:
            expected[row, word, head] = 1 + label
        assert torch.equal(relations, expected)
    assert read[0].any()


@pytest.mark.parametrize("refiner_class", [srd.Srd, Jssrd])
def test_iterations_may_share_their_weights(refiner_class):
    own, shared = (refiner_class(WIDTH, LABELS, 3, share_weights=share) for share in (False, True))
    assert len(list(own.parameters())) == 3 * len(list(shared.parameters()))
    assert len(list(shared(*first_draft()))) == 3


def test_gnn_updates_as_its_equations_say():
    draft, context, structure = first_draft()
    gnn = randomized(Gnn(WIDTH, DRAFT_WIDTH, LABELS, label_dim=4, max_distance=0))
    *_, last = gnn(draft, context, structure)

    def updated(update, q, h, d, own):
        results = []
        for w, vector in enumerate(own):
            from_heads = sum(p * h[i] for (i, j), p in q.items() if j == w)
            from_dependents = sum(p * d[j] for (i, j), p in q.items() if i == w)
            mix, keep = update.linear.weight.chunk(2, 1)
            results.append(leaky_relu(mix @ (from_heads + from_dependents) + keep @ vector, 0.1))
        return torch.stack(results)

    for row, words in enumerate(LENGTHS):
        edges = scores_by_pair(draft, context, row)[0]
        h, d = draft.heads[row, : words + 1], draft.dependents[row, : words + 1]
        x, y = gnn.label_roles(context.encoded[row, : words + 1]).chunk(2, -1)
        for biaffine in gnn.edges:
            q = probabilities_by_pair(edges, structure)
            h = updated(gnn.update_heads, q, h, d, h)
            d = updated(gnn.update_dependents, q, h, d, d)
            x, y = (
                x + updated(gnn.update_label_heads, q, x, y, x),
                y + updated(gnn.update_label_dependents, q, x, y, y),
            )
            edges = {(i, j): biaffine.query(d)[j] @ h[i] for i, j in edges}
        labels = [gnn.labels.linear(x[i : i + 1] * y[j]) for i, j in edges]
        found = [score for table in scores_by_pair(last, context, row) for score in table.values()]
        assert_same_values_and_gradients(found, [*edges.values(), *labels], [context.encoded])
