"""A graph neural network over the soft draft (Ji et al., 2019)."""

from collections.abc import Iterator
from functools import cache

import torch
from overrides import overrides
from torch import Tensor, nn

from ire2f_allennlp.modules.biaffine import EdgeBiaffine, LabelBiaffine
from ire2f_allennlp.modules.draft import Context, Draft
from ire2f_allennlp.modules.dropout import Dropout
from ire2f_allennlp.modules.linear import Linear
from ire2f_allennlp.refiners.refiner import Refiner
from ire2f_allennlp.structures.structure import Structure


@Refiner.register("gnn")
class Gnn(Refiner):
    """With Q the last draft's edge probabilities, and h and d its vectors, each iteration is:

        a_j = Σ_i Q_ij h_i        b_i = Σ_j Q_ij d_j
        h  ← f(W1 (a + b) + B1 h)
        d  ← f(W2 (a + b) + B2 d)      with a from the new h
        S   = Biaffine(h, d)           a new one in each iteration

    Label vectors are updated both at once, and keep their old values as a residual.
    """

    def __init__(
        self,
        input_dim: int,
        draft_dim: int,
        labels: int,
        iterations: int = 2,
        label_dim: int = 128,
        diagonal_labels: bool = True,
        max_distance: int = 10,
        dropout: float = 0.2,
    ) -> None:
        super().__init__()
        self.iterations = iterations
        self.update_heads, self.update_dependents = _Update(draft_dim), _Update(draft_dim)
        self.edges = nn.ModuleList(EdgeBiaffine(draft_dim, max_distance) for _ in range(iterations))
        self.dropout = Dropout(dropout)
        self.label_roles = nn.Sequential(
            Linear(input_dim, 2 * label_dim), nn.LeakyReLU(0.1), self.dropout
        )
        self.update_label_heads = _Update(label_dim)
        self.update_label_dependents = _Update(label_dim)
        self.labels = LabelBiaffine(label_dim, labels, diagonal_labels)

    @overrides
    def forward(self, draft: Draft, context: Context, structure: Structure) -> Iterator[Draft]:
        heads, dependents = draft.heads, draft.dependents
        label_heads, label_dependents = self.label_roles(context.encoded).chunk(2, -1)
        for score_edges in self.edges:
            q = self.dropout(structure.probabilities(draft.edge_scores, context).to(heads.dtype))
            from_dependents = q.mT @ dependents
            heads = self.update_heads(q @ heads + from_dependents, heads)
            dependents = self.update_dependents(q @ heads + from_dependents, dependents)

            heard = q @ label_heads + q.mT @ label_dependents
            label_heads = label_heads + self.update_label_heads(heard, label_heads)
            label_dependents = label_dependents + self.update_label_dependents(
                heard, label_dependents
            )
            scores = context.forbid(score_edges(heads, dependents))
            score_labels = cache(self.labels(label_heads, label_dependents))
            draft = Draft(heads, dependents, scores, score_labels)
            yield draft


class _Update(nn.Module):
    """f(W heard + B own), which starts near the identity so that no layer loses what came in."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.linear = Linear(2 * width, width, bias=False)
        with torch.no_grad():
            self.linear.weight[:, width:] += torch.eye(width)

    def forward(self, heard: Tensor, own: Tensor) -> Tensor:
        """Two [batch, nodes, width] to one."""
        return nn.functional.leaky_relu(self.linear(torch.cat([heard, own], -1)), 0.1)
