"""Eisner's algorithm and the TreeCRF, against enumeration."""

from functools import cache, partial
from itertools import combinations, pairwise, product

import pytest
import torch

from ire2f_allennlp import InputError, Sentence
from ire2f_allennlp.modules.draft import Edges
from ire2f_allennlp.structures.eisner import log_partition, projective_trees
from ire2f_allennlp.structures.tree import Tree
from ire2f_allennlp.structures.tree_crf import SiblingTriaffine, TreeCrf
from tests.drafts import WIDTH, assert_same_values_and_gradients, first_draft, randomized
from tests.helpers import is_tree

LENGTHS = [5, 1, 3, 2, 4]


@cache
def all_trees(words):
    """Every projective tree, as the heads of words 1 on."""

    def crosses(heads):
        spans = sorted(sorted(edge) for edge in enumerate(heads, 1))
        return any(a < c < b < d for (a, b), (c, d) in combinations(spans, 2))

    candidates = product(range(words + 1), repeat=words)
    return [heads for heads in candidates if is_tree(heads) and not crosses(heads)]


def score_of(heads, edges, siblings=None):
    score = sum(edges[word, head] for word, head in enumerate(heads, 1))
    for head in range(1, len(heads) + 1) if siblings is not None else ():
        for side in (range(head + 1, len(heads) + 1), range(head - 1, 0, -1)):
            for inner, outer in pairwise(word for word in side if heads[word - 1] == head):
                score = score + siblings[head - 1, inner - 1, outer - 1]
    return score


def every_score(row, words, edges, siblings):
    own = None if siblings is None else siblings[row]
    return torch.stack([score_of(heads, edges[row], own) for heads in all_trees(words)])


def heads_in(edges, row, words):
    return tuple(edges.head_positions[edges.dependents // edges.nodes == row].tolist()[:words])


@pytest.mark.parametrize("order", [1, 2])
def test_the_partition_function_and_its_gradient(order):
    torch.manual_seed(0)
    edges = torch.randn(5, 6, 6, requires_grad=True)
    siblings = torch.randn(5, 5, 5, 5, requires_grad=True) if order == 2 else None
    scores = [every_score(row, words, edges, siblings) for row, words in enumerate(LENGTHS)]
    assert list(map(len, scores)) == [143, 1, 7, 2, 30]
    found = log_partition(edges, torch.tensor(LENGTHS), siblings)
    expected = [each.logsumexp(0) for each in scores]
    assert_same_values_and_gradients([found], expected, [edges, siblings][:order])
    best = projective_trees(edges, torch.tensor(LENGTHS), siblings, best=True).total
    torch.testing.assert_close(best, torch.stack([each.max() for each in scores]))


@pytest.mark.parametrize("levels", [None, 1, 2], ids=["distinct", "all tied", "some tied"])
def test_eisner_decodes_a_best_projective_tree(levels):
    lengths = LENGTHS * 8
    _, context, structure = first_draft(partial(Tree, decoder="eisner"), lengths)
    shape = context.allowed.shape
    scores = context.forbid(torch.randint(levels, shape) if levels else torch.randn(shape))
    edges = structure.best_edges(scores, context)
    for row, words in enumerate(lengths):
        heads = heads_in(edges, row, words)
        assert heads in all_trees(words)
        assert score_of(heads, scores[row]) == every_score(row, words, scores, None).max()


def crf_draft(order, lengths):
    crf = partial(TreeCrf, input_dim=WIDTH, order=order, sibling_dim=2)
    draft, context, structure = first_draft(crf, lengths)
    randomized(structure)
    siblings = structure.siblings(context.encoded[:, 1:]) if order == 2 else None
    return draft, context, structure, siblings


def gold_edges(trees, context):
    cells = [(row, *e) for row, t in enumerate(trees) for e in enumerate(t, 1) if e[1] is not None]
    return Edges.between(*torch.tensor(cells).T, context.mask.size(1))


@pytest.mark.parametrize("order", [1, 2])
def test_the_loss_is_that_of_the_projective_trees_that_fit_the_gold_heads(order):
    crossing, two_roots = (3, 4, 0, 3), (0, 0)
    golds = [(2, 0, 2, 2, 2), (None, 3, 0, None), crossing, two_roots, (0,)]
    draft, context, structure, siblings = crf_draft(order, list(map(len, golds)))
    expected = 0
    for row, gold in enumerate(golds):
        scores = every_score(row, len(gold), draft.edge_scores, siblings)
        fit = [
            all(g in (None, h) for g, h in zip(gold, heads, strict=True))
            for heads in all_trees(len(gold))
        ]
        assert any(fit) == (gold not in (crossing, two_roots))
        if any(fit):
            expected = expected + scores.logsumexp(0) - scores[fit].logsumexp(0)
    found = structure.edge_loss(draft.edge_scores, context, gold_edges(golds, context))
    assert_same_values_and_gradients(
        [found], [expected], [context.encoded, *structure.parameters()]
    )


def test_a_long_crossing_tree_adds_nothing_to_the_gradient():
    gold = (3, 4, 0, *range(3, 90))
    draft, context, structure, _ = crf_draft(2, [len(gold)])
    loss = structure.edge_loss(draft.edge_scores, context, gold_edges([gold], context))
    assert loss == 0 and not torch.autograd.grad(loss, context.encoded)[0].any()


@pytest.mark.parametrize("order", [1, 2])
def test_decoding_has_the_least_risk(order):
    draft, context, structure, siblings = crf_draft(order, LENGTHS)
    edges, probabilities = structure.choose_edges(draft.edge_scores, context)
    for row, (words, found) in enumerate(zip(LENGTHS, probabilities.split(LENGTHS), strict=True)):
        marginals = torch.zeros(words + 1, words + 1)
        likelihoods = every_score(row, words, draft.edge_scores, siblings).softmax(0)
        for heads, likelihood in zip(all_trees(words), likelihoods, strict=True):
            marginals[range(1, words + 1), heads] += likelihood
        best = max(all_trees(words), key=partial(score_of, edges=marginals))
        assert heads_in(edges, row, words) == best
        torch.testing.assert_close(found, marginals[range(1, words + 1), best])


def test_sibling_scores_are_triaffine():
    scorer, encoded = randomized(SiblingTriaffine(4, 3, 0)), torch.randn(2, 5, 4)
    head, inner, outer = scorer.roles(encoded).chunk(3, -1)
    inner, outer = (torch.cat([role, torch.ones(2, 5, 1)], -1) for role in (inner, outer))
    weights = scorer.matrices.weight.view(4, 4, 3) / 4
    expected = torch.einsum("zyx,bhx,biy,boz->bhio", weights, head, inner, outer)
    torch.testing.assert_close(scorer(encoded), expected)


@pytest.mark.parametrize(("order", "limit"), [(1, 1000), (2, 400)])
def test_a_sentence_past_the_limit_is_refused_with_its_line(order, limit):
    structure = crf_draft(order, [1])[2]
    at_limit, past = (Sentence(["a"] * n, source="long", line=7) for n in (limit, limit + 1))
    structure.check([at_limit])
    with pytest.raises(InputError, match=f"long:7: .* at most {limit} words"):
        structure.check([at_limit, past])
