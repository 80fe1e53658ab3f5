"""SRD: refinement by merging a draft with a new encoding of the words (Lyu et al., 2019)."""

from collections.abc import Iterator
from functools import cache
from itertools import cycle, islice

import torch
from overrides import overrides
from torch import Tensor, nn

from ire2f_allennlp.modules.bilstm import FusedBiLstm
from ire2f_allennlp.modules.draft import Context, Draft, Edges
from ire2f_allennlp.modules.dropout import Dropout
from ire2f_allennlp.modules.linear import Linear
from ire2f_allennlp.refiners.refiner import Refiner
from ire2f_allennlp.structures.structure import Structure

_VALUES_AT_A_TIME = 1 << 21  # of the merged pairs, so that they stay in the CPU's cache


@Refiner.register("srd")
class Srd(Refiner):
    """Each iteration reads the embeddings with a BiLSTM of its own, giving h and d. With
    R_ijk = P(edge i→j) · P(label k | edge) from the last draft:

        v_ij = sigmoid(h_i + A Σ_j R_ij + d_j + B Σ_i R_ij + U R_ij)
        S_ij = first S_ij + W v_ij                                     for the edge and its labels

    R is taken as zero where P(edge) is at most `min_probability`.
    """

    def __init__(
        self,
        embedding_dim: int,
        labels: int,
        iterations: int = 2,
        hidden_size: int = 128,
        num_layers: int = 1,
        width: int = 64,
        min_probability: float = 0.01,
        dropout: float = 0.33,
        recurrent_dropout: float = 0.0,
        share_weights: bool = False,
    ) -> None:
        super().__init__()
        self.iterations = iterations
        self.shares_weights = share_weights
        self.min_probability = min_probability
        self.output_dim = width
        lstm = (embedding_dim, hidden_size, num_layers, dropout)
        self.merges = nn.ModuleList(
            Merge(FusedBiLstm(*lstm, recurrent_dropout=recurrent_dropout), labels, width, dropout)
            for _ in range(1 if share_weights else iterations)
        )

    @overrides
    def forward(self, draft: Draft, context: Context, structure: Structure) -> Iterator[Draft]:
        first = draft
        for merge in islice(cycle(self.merges), self.iterations):
            probabilities = structure.probabilities(draft.edge_scores, context)
            draft = merge(first, draft, probabilities, self.min_probability, context)
            yield draft


class Merge(nn.Module):
    """One iteration."""

    def __init__(self, encoder: FusedBiLstm, labels: int, width: int, dropout: float) -> None:
        super().__init__()
        self.encoder = encoder
        self.dropout = Dropout(dropout)
        self.roles = Linear(encoder.get_output_dim(), 2 * width)
        self.head_mass, self.dependent_mass, self.own_mass = (
            Linear(labels, width, bias=False) for _ in range(3)
        )
        self.edge = nn.Parameter(torch.zeros(width))
        self.labels = Linear(width, labels).zeroed()

    def forward(
        self, first: Draft, last: Draft, probabilities: Tensor, floor: float, context: Context
    ) -> Draft:
        encoded = self.dropout(self.encoder(context.embedded, context.mask[:, 1:]))
        heads, dependents = self.roles(nn.functional.pad(encoded, (0, 0, 1, 0))).chunk(2, -1)

        @cache
        def mass(edges: Edges) -> Tensor:  # R, as [edges, labels]
            likely = nn.functional.threshold(edges.of(probabilities), floor, 0)
            return likely[:, None] * last.score_labels(edges).float().softmax(-1)

        kept = Edges.best_of(probabilities > floor, probabilities.detach())
        heads = heads + kept.sum_at_heads(self.head_mass(mass(kept)), heads)
        dependents = dependents + kept.sum_at_dependents(self.dependent_mass(mass(kept)), heads)

        @cache
        def merged(edges: Edges) -> Tensor:  # v, as [edges, width]
            pairs = edges.at_heads(heads) + edges.at_dependents(dependents)
            return (pairs + self.own_mass(mass(edges))).sigmoid()

        @cache
        def score_labels(edges: Edges) -> Tensor:
            return first.score_labels(edges) + self.labels(merged(edges))

        rows = max(1, _VALUES_AT_A_TIME // heads.numel())
        parts = [
            self._score_edges((part[:, :, None] + heads[:, None]).sigmoid_())
            for part in dependents.split(rows, 1)
        ]
        # Those took R_ij as zero, which is wrong for the kept edges alone.
        scores = torch.cat(parts, 1).flatten()
        scores = scores.index_copy(0, kept.cells, self._score_edges(merged(kept)))
        scores = first.edge_scores + scores.view_as(probabilities)
        return Draft(heads, dependents, scores, score_labels)

    def _score_edges(self, merged: Tensor) -> Tensor:
        """[..., width] to [...]."""
        return (merged * self.edge.to(merged.dtype)).sum(-1)
