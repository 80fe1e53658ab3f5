"""Eisner's dynamic programme over single-rooted projective trees, of first and second order.

The same rules give the partition function and the marginals, or else the best tree. A pass
through the rules in reverse takes the place of autograd, which would copy a chart at each step.
"""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor


class Trees(NamedTuple):
    """What a distribution over trees gives. For the best tree, marginals are 0 or 1."""

    total: Tensor  # [batch]: the log-sum, or the maximum, of the trees' scores
    edges: Tensor  # [batch, dependent, head]: marginals
    siblings: Tensor | None  # [batch, head, inner, outer]: marginals, without ROOT


class _Word(NamedTuple):
    """A word by its offset from a span's first word. One that `splits` runs on from there."""

    offset: int
    splits: bool = False


_Cell = tuple[str, tuple[_Word, ...]]  # a chart, and a word for each of its axes


class _Rule(NamedTuple):
    """The target is the best, or the log-sum, over all ways and splits of their cells' sums."""

    target: _Cell
    ways: list[tuple[int, list[_Cell]]]  # each with its number of splits


def _rules(width: int, second_order: bool) -> Iterator[_Rule]:
    """For spans from i to i + width. `complete` and `open` are [head, far end], and `facing` is
    two complete halves that meet, as [left head, right head]."""
    left, right = _Word(0), _Word(width)
    from_left, inside = _Word(0, True), _Word(1, True)
    halves: list[_Cell] = [("complete", (left, from_left)), ("complete", (right, inside))]
    yield _Rule(("facing", (left, right)), [(width, halves)])
    for head, end in ((left, right), (right, left)):
        edge: _Cell = ("edge", (head, end))
        ways = [(1, [edge, ("facing", (left, right))])]
        if second_order:
            beside_head = _Word(1 if head is left else width - 1)
            after_sibling: list[_Cell] = [
                ("open", (head, inside)),
                ("facing", (inside, right) if head is left else (left, inside)),
                ("sibling", (head, inside, end)),
            ]
            ways = [(1, [edge, ("complete", (end, beside_head))])]
            ways += [(width - 1, [edge, *after_sibling])] if width > 1 else []
        yield _Rule(("open", (head, end)), ways)
        last = inside if head is left else from_left
        parts: list[_Cell] = [("open", (head, last)), ("complete", (last, end))]
        yield _Rule(("complete", (head, end)), [(width, parts)])


def _view(charts: dict[str, Tensor], cell: _Cell, spans: int, splits: int) -> Tensor:
    """The cell for every span and split, as [spans, splits or 1, batch], with no copy."""
    chart = charts[cell[0]]
    offset = along_spans = along_splits = 0
    for word, stride in zip(cell[1], chart.stride(), strict=False):
        offset += word.offset * stride
        along_spans += stride
        along_splits += stride * word.splits
    size = (spans, splits if along_splits else 1, chart.size(-1))
    return chart.as_strided(size, (along_spans, along_splits, 1), offset)


def _options(charts: dict[str, Tensor], rule: _Rule, spans: int) -> Tensor:
    """[spans, the splits of all ways, batch]."""
    sums = [
        reduce(torch.add, (_view(charts, cell, spans, splits) for cell in cells))
        for splits, cells in rule.ways
    ]
    return torch.cat(sums, 1) if sums[1:] else sums[0]


def _reduce(options: Tensor, best: bool) -> Tensor:
    return options.amax(1, True) if best or options.size(1) == 1 else options.logsumexp(1, True)


def _shares(options: Tensor, best: bool) -> Tensor:
    """How much each option counts in what `_reduce` gives."""
    if best:
        return torch.zeros_like(options).scatter_(1, options.argmax(1, True), 1)
    return options.softmax(1)


def _batch_last(values: Tensor) -> Tensor:
    moved = values.movedim(0, -1)
    return moved.new_empty(moved.shape).copy_(moved)


@torch.no_grad()
def projective_trees(
    edges: Tensor, lengths: Tensor, siblings: Tensor | None = None, *, best: bool = False
) -> Trees:
    """From [batch, dependent, head] scores, and each sentence's words.

    `siblings` is [batch, head, inner, outer] over words, and scores two dependents that are next
    to each other on one side of their head.
    """
    words = edges.size(1) - 1
    charts = {"edge": _batch_last(edges[:, 1:, 1:].mT)}
    charts |= {name: torch.zeros_like(charts["edge"]) for name in ("complete", "open", "facing")}
    if siblings is not None:
        charts["sibling"] = _batch_last(siblings.to(edges.dtype))
    rules = [(r, words - w) for w in range(1, words) for r in _rules(w, siblings is not None)]
    for rule, spans in rules:
        _view(charts, rule.target, spans, 1).copy_(_reduce(_options(charts, rule, spans), best))

    # One word hangs from ROOT, and is complete to both ends of its sentence.
    ends = (lengths - 1).expand(words, 1, -1)
    roots = edges[:, 1:, 0].T + charts["complete"][:, 0] + charts["complete"].gather(1, ends)[:, 0]
    is_word = torch.arange(words, device=edges.device)[:, None] < lengths
    roots = roots.where(is_word, -torch.inf)[None]
    total, root_marginals = _reduce(roots, best), _shares(roots, best)[0]

    marginals = {name: torch.zeros_like(chart) for name, chart in charts.items()}
    marginals["complete"][:, 0] = root_marginals
    marginals["complete"].scatter_add_(1, ends, root_marginals[:, None])
    for rule, spans in reversed(rules):
        shares = _shares(_options(charts, rule, spans), best)
        shares *= _view(marginals, rule.target, spans, 1)
        by_way = shares.split([splits for splits, _ in rule.ways], 1)
        for (splits, cells), share in zip(rule.ways, by_way, strict=True):
            for cell in cells:
                view = _view(marginals, cell, spans, splits)
                view += share.sum_to_size(view.shape)

    edge_marginals = torch.zeros_like(edges)
    edge_marginals[:, 1:, 0] = root_marginals.T
    edge_marginals[:, 1:, 1:] = marginals["edge"].permute(2, 1, 0)
    sibling_marginals = None if siblings is None else marginals["sibling"].movedim(-1, 0)
    return Trees(total.flatten(), edge_marginals, sibling_marginals)


def log_partition(edges: Tensor, lengths: Tensor, siblings: Tensor | None = None) -> Tensor:
    """[batch]: the total of `projective_trees`, with the marginals as its gradient."""
    trees = projective_trees(edges, lengths, siblings)
    total = trees.total
    for scores, marginals in ((edges, trees.edges), (siblings, trees.siblings)):
        if scores is not None and marginals is not None:
            linear = (scores * marginals).flatten(1).sum(1)
            total = total + (linear - linear.detach())
    return total
