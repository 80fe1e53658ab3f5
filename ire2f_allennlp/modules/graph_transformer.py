"""A transformer whose attention reads a graph (Mohammadshahi and Henderson, 2021)."""

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.nn.util import add_positional_features
from torch import Tensor, nn

from ire2f_allennlp.modules.draft import FORBIDDEN
from ire2f_allennlp.modules.dropout import Dropout
from ire2f_allennlp.modules.linear import Linear


class GraphAttention(nn.Module):
    """With r the relation of node a to node b, and tables K and V that all heads share:

    e_ab  = q_a · (k_b + K[r]) / √width
    out_a = Σ_b softmax_b(e_ab) (v_b + V[r])
    """

    def __init__(self, width: int, heads: int, relations: int) -> None:
        super().__init__()
        if width % heads:
            raise ConfigurationError(f"width {width} is not a multiple of {heads} attention_heads")
        self.heads = heads
        self.inputs = Linear(width, 3 * width)
        self.keys = nn.Parameter(torch.randn(relations, width // heads))
        self.values = nn.Parameter(torch.randn(relations, width // heads))
        self.output = Linear(width, width)

    def forward(self, states: Tensor, relations: Tensor, mask: Tensor) -> Tensor:
        """[batch, nodes, width], [batch, nodes, nodes] and [batch, nodes] to the first's shape."""
        parts = self.inputs(states).unflatten(-1, (3, self.heads, -1))
        queries, keys, values = parts.permute(2, 0, 3, 1, 4).contiguous()  # [batch, heads, ...]
        queries = queries * queries.size(-1) ** -0.5
        relations = relations[:, None].expand(-1, self.heads, -1, -1)
        by_relation = queries @ self.keys.T
        scores = queries @ keys.mT + by_relation.gather(-1, relations)
        weights = scores.where(mask[:, None, None], FORBIDDEN).softmax(-1).to(values.dtype)
        relation_weights = torch.zeros_like(by_relation).scatter_add(-1, relations, weights)
        heard = weights @ values + relation_weights @ self.values
        return self.output(heard.transpose(1, 2).flatten(2))


class _Layer(nn.Module):
    """Normalises before each block, which trains from scratch with no long warm-up."""

    def __init__(self, width: int, heads: int, relations: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.attention = GraphAttention(width, heads, relations)
        self.feedforward = nn.Sequential(
            nn.LayerNorm(width), Linear(width, 4 * width), nn.ReLU(), Linear(4 * width, width)
        )
        self.dropout = Dropout(dropout)

    def forward(self, states: Tensor, relations: Tensor, mask: Tensor) -> Tensor:
        states = states + self.dropout(self.attention(self.norm(states), relations, mask))
        return states + self.dropout(self.feedforward(states))


class GraphTransformer(nn.Module):
    def __init__(
        self, input_dim: int, width: int, layers: int, heads: int, relations: int, dropout: float
    ) -> None:
        super().__init__()
        self.input = Linear(input_dim, width)
        self.layers = nn.ModuleList(_Layer(width, heads, relations, dropout) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, inputs: Tensor, relations: Tensor, mask: Tensor) -> Tensor:
        """[batch, nodes, input_dim] to [batch, nodes, width]; see GraphAttention for the rest."""
        states = self.input(inputs)
        states = add_positional_features(states).to(states.dtype)
        for layer in self.layers:
            states = layer(states, relations, mask)
        return self.norm(states)
