"""A parse in progress.

Node 0 of each sentence is ROOT, so there is one more node than words. Every tensor over pairs
of nodes is [batch, dependent, head].
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import torch
from torch import Tensor

FORBIDDEN = -1e9  # the score of an edge that cannot exist; finite, so that no row gives NaN
_CERTAIN = 1e4
MAX_HEADS = 64  # or an unsure model could give a long sentence millions of edges


@dataclass(frozen=True, eq=False)
class Edges:
    """Some of a batch's edges, as positions in a flattened [batch, dependent, head] tensor."""

    cells: Tensor  # [edges]
    nodes: int

    @classmethod
    def between(cls, sentences: Tensor, dependents: Tensor, heads: Tensor, nodes: int) -> Edges:
        return cls((sentences * nodes + dependents) * nodes + heads, nodes)

    @classmethod
    def where(cls, chosen: Tensor) -> Edges:
        """The true cells of a [batch, dependent, head] tensor."""
        return cls(chosen.flatten().nonzero().flatten(), chosen.size(-1))

    @classmethod
    def best_of(cls, chosen: Tensor, scores: Tensor) -> Edges:
        """As `where`, but a word keeps only its `MAX_HEADS` best."""
        if chosen.size(-1) > MAX_HEADS and (chosen.sum(-1) > MAX_HEADS).any():
            best = scores.where(chosen, -torch.inf).topk(MAX_HEADS, sorted=False).indices
            chosen = chosen & torch.zeros_like(chosen).scatter_(-1, best, True)
        return cls.where(chosen)

    @cached_property
    def head_positions(self) -> Tensor:
        """[edges]: each head's number in its own sentence."""
        return self.cells % self.nodes

    @cached_property
    def dependents(self) -> Tensor:
        """[edges]: each dependent's row in a flattened [batch, nodes] tensor."""
        return self.cells // self.nodes

    @cached_property
    def heads(self) -> Tensor:
        """[edges]: each head's row in a flattened [batch, nodes] tensor."""
        return self.sentences * self.nodes + self.head_positions

    @cached_property
    def sentences(self) -> Tensor:
        """[edges]: each one's row in the batch."""
        return self.dependents // self.nodes

    def moved_to(self, sentences: Tensor) -> Edges:
        """The same edges, each in another row of the batch."""
        return Edges(self.cells + (sentences - self.sentences) * self.nodes**2, self.nodes)

    def subset(self, places: Tensor) -> Edges:
        return Edges(self.cells.index_select(0, places), self.nodes)

    def of(self, pairs: Tensor) -> Tensor:
        """[batch, dependent, head] to [edges]."""
        return pairs.flatten().index_select(0, self.cells)

    def at_heads(self, vectors: Tensor) -> Tensor:
        """[batch, nodes, width] to [edges, width]."""
        return vectors.flatten(0, 1).index_select(0, self.heads)

    def at_dependents(self, vectors: Tensor) -> Tensor:
        """[batch, nodes, width] to [edges, width]."""
        return vectors.flatten(0, 1).index_select(0, self.dependents)

    def sum_at_heads(self, values: Tensor, like: Tensor) -> Tensor:
        """[edges, width] to each node's sum over its dependents, shaped as `like` is."""
        return _sum_into(self.heads, values, like)

    def sum_at_dependents(self, values: Tensor, like: Tensor) -> Tensor:
        """[edges, width] to each node's sum over its heads, shaped as `like` is."""
        return _sum_into(self.dependents, values, like)


def _sum_into(rows: Tensor, values: Tensor, like: Tensor) -> Tensor:
    sums = values.new_zeros(like.size(0) * like.size(1), like.size(2))
    return sums.index_add_(0, rows, values).view(like.shape)


ScoreLabels = Callable[[Edges], Tensor]  # to [edges, labels]


def remembering(score_labels: ScoreLabels) -> ScoreLabels:
    """Keeps the scores of the first edges that it is asked about, and then computes only others.

    A refiner asks about the likely edges, and nearly all gold or decoded ones are among them.
    """
    first: dict[bool, tuple[Edges, Tensor]] = {}  # with a gradient, and without

    @cache
    def look_up(edges: Edges) -> Tensor:
        known, scores = first.get(torch.is_grad_enabled(), (None, None))
        if known is None or scores is None or not len(scores):
            first[torch.is_grad_enabled()] = edges, (scores := score_labels(edges))
            return scores
        places = torch.searchsorted(known.cells, edges.cells).clamp_(max=len(scores) - 1)
        others = (known.cells.index_select(0, places) != edges.cells).nonzero().flatten()
        scores = scores.index_select(0, places)
        if not len(others):
            return scores
        return scores.index_copy(0, others, score_labels(edges.subset(others)))

    return look_up


@dataclass(frozen=True)
class Draft:
    heads: Tensor  # [batch, nodes, width]
    dependents: Tensor  # [batch, nodes, width]
    edge_scores: Tensor  # [batch, dependent, head], in fp32, FORBIDDEN where not allowed
    score_labels: ScoreLabels  # only for the edges asked about
    supervised: bool = True  # whether training puts a loss on this draft

    def on_top_of(self, last: Draft) -> Draft:
        """This draft, with the last one's scores added to its own."""
        own_labels, last_labels = self.score_labels, last.score_labels
        return replace(
            self,
            edge_scores=last.edge_scores + self.edge_scores,
            score_labels=remembering(lambda edges: last_labels(edges) + own_labels(edges)),
        )


@dataclass(frozen=True)
class Context:
    """What all the drafts of a batch share."""

    embedded: Tensor  # [batch, words, width]: the encoder's input
    encoded: Tensor  # [batch, nodes, width]: the encoder's output, after ROOT's vector
    mask: Tensor  # [batch, nodes]
    allowed: Tensor  # [batch, dependent, head]
    required: Tensor | None = None  # the same: edges of a graph that the input gives

    @property
    def lengths(self) -> Tensor:
        """[batch]: each sentence's words."""
        return self.mask.sum(1) - 1

    def forbid(self, edge_scores: Tensor) -> Tensor:
        scores = edge_scores.float().where(self.allowed, FORBIDDEN)
        return scores if self.required is None else scores.masked_fill(self.required, _CERTAIN)
