"""Biaffine scores of edges and labels (Dozat and Manning, 2017). All start at zero."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from ire2f_allennlp.modules.draft import Edges
from ire2f_allennlp.modules.linear import Linear


class EdgeBiaffine(nn.Module):
    """Scores every pair of nodes.

    With `max_distance`, each dependent also scores how far to its left or right a head lies.
    """

    def __init__(self, width: int, max_distance: int = 0) -> None:
        super().__init__()
        self.max_distance = max_distance
        self.query = Linear(width, width).zeroed()
        self.distance = Linear(width, 2 * max_distance + 2).zeroed() if max_distance else None

    def forward(self, heads: Tensor, dependents: Tensor) -> Tensor:
        """Two [batch, nodes, width] to [batch, dependent, head]."""
        scores = self.query(dependents) @ heads.transpose(1, 2)
        if self.distance is None:
            return scores
        position = torch.arange(heads.size(1), device=heads.device)
        limit = self.max_distance
        bucket = (position - position[:, None]).clamp(-limit, limit) + limit + 1
        bucket[:, 0] = 0  # ROOT is at no distance
        return scores + self.distance(dependents).gather(2, bucket.expand_as(scores))


class LabelBiaffine(nn.Module):
    """Scores the labels of given edges, with a full or a diagonal matrix for each label."""

    def __init__(self, width: int, labels: int, diagonal: bool) -> None:
        super().__init__()
        self.linear = Linear(width if diagonal else 2 * width, labels).zeroed()
        self.bilinear = None if diagonal else Linear(width, labels * width, bias=False).zeroed()

    def forward(self, heads: Tensor, dependents: Tensor) -> Callable[[Edges], Tensor]:
        """Two [batch, nodes, width] to a function that gives [edges, labels]."""
        if self.bilinear is None:
            return lambda edges: self.linear(
                edges.at_heads(heads) * edges.at_dependents(dependents)
            )
        width = heads.size(-1)
        # The costly half is done once for each dependent, however many edges are asked about.
        queries = self.bilinear(dependents.flatten(0, 1)).unflatten(1, (-1, width))

        def score(edges: Edges) -> Tensor:
            slots, most = edges.slots_by_dependent()
            own_heads = edges.at_heads(heads)
            table = own_heads.new_zeros(len(queries) * most, width).index_copy(0, slots, own_heads)
            products = queries @ table.view(-1, most, width).mT  # [nodes, labels, most]
            linear = self.linear(torch.cat([own_heads, edges.at_dependents(dependents)], 1))
            return products.mT.flatten(0, 1).index_select(0, slots) + linear

        return score
