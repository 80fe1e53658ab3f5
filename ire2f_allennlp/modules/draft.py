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


@dataclass(frozen=True, eq=False)
class Edges:
    """Some of a batch's edges, as positions in a flattened [batch, dependent, head] tensor."""

    cells: Tensor  # [edges]
    nodes: int

    @classmethod
    def between(cls, sentences: Tensor, dependents: Tensor, heads: Tensor, nodes: int) -> "Edges":
        return cls((sentences * nodes + dependents) * nodes + heads, nodes)

    @classmethod
    def where(cls, chosen: Tensor) -> "Edges":
        """The true cells of a [batch, dependent, head] tensor."""
        return cls(chosen.flatten().nonzero().flatten(), chosen.size(-1))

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
        return self.dependents // self.nodes * self.nodes + self.head_positions

    def slots_by_dependent(self) -> tuple[Tensor, int]:
        """A place for each edge in a flattened [batch, nodes, most] table, and that `most`."""
        ordered, order = self.dependents.sort()
        rank = torch.arange(len(order), device=order.device) - torch.searchsorted(ordered, ordered)
        most = int(rank.max()) + 1 if len(rank) else 1
        return torch.empty_like(order).index_copy(0, order, ordered * most + rank), most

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
    return values.new_zeros(like.shape).flatten(0, 1).index_add(0, rows, values).view(like.shape)


@dataclass(frozen=True)
class Draft:
    heads: Tensor  # [batch, nodes, width]
    dependents: Tensor  # [batch, nodes, width]
    edge_scores: Tensor  # [batch, dependent, head], in fp32, FORBIDDEN where not allowed
    # Labels are scored only for the edges asked about, as [edges, labels].
    score_labels: Callable[[Edges], Tensor]
    supervised: bool = True  # whether training puts a loss on this draft

    def on_top_of(self, last: "Draft") -> "Draft":
        """This draft, with the last one's scores added to its own."""
        own_labels, last_labels = self.score_labels, last.score_labels
        return replace(
            self,
            edge_scores=last.edge_scores + self.edge_scores,
            score_labels=cache(lambda edges: last_labels(edges) + own_labels(edges)),
        )


@dataclass(frozen=True)
class Context:
    """What all the drafts of a batch share."""

    embedded: Tensor  # [batch, words, width]: the encoder's input
    encoded: Tensor  # [batch, nodes, width]: the encoder's output, after ROOT's vector
    mask: Tensor  # [batch, nodes]
    allowed: Tensor  # [batch, dependent, head]

    @property
    def lengths(self) -> Tensor:
        """[batch]: each sentence's words."""
        return self.mask.sum(1) - 1

    def forbid(self, edge_scores: Tensor) -> Tensor:
        return edge_scores.float().where(self.allowed, FORBIDDEN)
