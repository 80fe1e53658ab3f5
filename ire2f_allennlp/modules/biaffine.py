"""Biaffine scores of edges and labels (Dozat and Manning, 2017). All start at zero."""

import torch
from torch import Tensor, nn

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
        self.linear = Linear(width, labels).zeroed()
        self.bilinear = None if diagonal else Linear(width, labels * width).zeroed()

    def forward(self, heads: Tensor, dependents: Tensor) -> Tensor:
        """Two [edges, width] to [edges, labels]."""
        if self.bilinear is None:
            return self.linear(heads * dependents)
        queries = self.bilinear(dependents).unflatten(1, (-1, heads.size(1)))
        return (queries @ heads[:, :, None]).squeeze(2) + self.linear(dependents)
