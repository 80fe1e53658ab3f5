"""Biaffine scores of edges and labels (Dozat and Manning, 2017). All start at zero."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ire2f_allennlp.modules.draft import Edges, ScoreLabels
from ire2f_allennlp.modules.linear import Linear

_WORDS_AT_A_TIME = 128
_FEW_VALUES = 300_000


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
        scores = _pair_products(self.query(dependents), heads)
        if self.distance is None:
            return scores
        position = torch.arange(heads.size(1), device=heads.device)
        bucket = offset_buckets(position, position[:, None], self.max_distance)
        return scores + self.distance(dependents).gather(2, bucket.expand_as(scores))


def offset_buckets(heads: Tensor, dependents: Tensor, limit: int) -> Tensor:
    """From positions to one of 2 · limit + 2 classes. ROOT is at no distance, and has the first."""
    return ((heads - dependents).clamp(-limit, limit) + limit + 1) * (heads > 0)


def _pair_products(queries: Tensor, heads: Tensor) -> Tensor:
    if heads.is_cpu and heads.numel() < _FEW_VALUES and not torch.is_grad_enabled():
        # These shapes seldom come again, and compiling a bf16 kernel for one costs more than fp32.
        with torch.autocast("cpu", enabled=False):
            return queries.float().bmm(heads.float().mT)
    return queries @ heads.mT


class LabelBiaffine(nn.Module):
    """Scores the labels of given edges, with a full or a diagonal matrix for each label."""

    def __init__(self, width: int, labels: int, diagonal: bool) -> None:
        super().__init__()
        self.linear = Linear(width if diagonal else 2 * width, labels).zeroed()
        self.bilinear = None if diagonal else Linear(width, labels * width, bias=False).zeroed()

    def forward(self, heads: Tensor, dependents: Tensor) -> ScoreLabels:
        """Of two [batch, nodes, width]."""

        def score(edges: Edges) -> Tensor:
            own_heads, own_dependents = edges.at_heads(heads), edges.at_dependents(dependents)
            if self.bilinear is None:
                return self.linear(own_heads * own_dependents)
            linear = self.linear(torch.cat([own_heads, own_dependents], 1))
            return self._bilinear(own_heads, dependents, edges) + linear

        return score

    def _bilinear(self, own_heads: Tensor, dependents: Tensor, edges: Edges) -> Tensor:
        """The costly half is done once for each dependent, however many edges it has."""
        assert self.bilinear is not None
        words, slots, most = _group(edges.dependents)
        width = own_heads.size(1)
        # To parse on a CPU, in parts whose results stay in the cache, and whose shapes come again.
        size = max(len(words), 1)
        if words.is_cpu and not torch.is_grad_enabled():
            size = min(_WORDS_AT_A_TIME, 1 << (size - 1).bit_length())
        words = functional.pad(words, (0, -len(words) % size))
        vectors = dependents.flatten(0, 1).index_select(0, words)
        table = own_heads.new_zeros(len(words) * most, width).index_copy_(0, slots, own_heads)
        parts = zip(vectors.split(size), table.view(-1, most, width).split(size), strict=True)
        products = [heads @ self.bilinear(own).unflatten(1, (-1, width)).mT for own, heads in parts]
        return torch.cat(products).flatten(0, 1).index_select(0, slots)


def _group(keys: Tensor) -> tuple[Tensor, Tensor, int]:
    """The distinct keys; each key's place in a flattened [distinct, most] table; and `most`."""
    ordered, order = keys.sort()
    distinct, rows = ordered.unique_consecutive(return_inverse=True)
    rank = torch.arange(len(order), device=order.device) - torch.searchsorted(ordered, ordered)
    most = int(rank.max()) + 1 if len(rank) else 1
    return distinct, torch.empty_like(order).index_copy(0, order, rows * most + rank), most
