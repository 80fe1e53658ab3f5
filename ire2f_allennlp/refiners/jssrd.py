"""JSSRD: refinement by encoding the words together with their decoded draft."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice

import torch
from overrides import overrides
from torch import Tensor, nn

from ire2f_allennlp.modules.draft import Context, Draft
from ire2f_allennlp.modules.graph_transformer import GraphTransformer
from ire2f_allennlp.modules.scorer import BiaffineScorer
from ire2f_allennlp.refiners.refiner import Refiner
from ire2f_allennlp.structures.structure import Decoded, Structure


@Refiner.register("jssrd")
class Jssrd(Refiner):
    """Each iteration decodes the last draft, reads the embeddings and that graph with a
    transformer, and scores the result as the base parser does.

    With `shortcut`, the new scores are added to the last ones; without, they replace them, as
    in the IRE²F paper.
    """

    def __init__(
        self,
        embedding_dim: int,
        labels: int,
        iterations: int = 2,
        width: int = 128,
        num_layers: int = 2,
        attention_heads: int = 4,
        edge_dim: int = 128,
        label_dim: int = 128,
        diagonal_labels: bool = True,
        max_distance: int = 10,
        dropout: float = 0.1,
        shortcut: bool = True,
        share_weights: bool = False,
    ) -> None:
        super().__init__()
        self.iterations = iterations
        self.shares_weights = share_weights
        self.labels = labels
        self.shortcut = shortcut
        self.output_dim = edge_dim
        copies = range(1 if share_weights else iterations)
        self.encoders = nn.ModuleList(
            GraphTransformer(
                embedding_dim, width, num_layers, attention_heads, 2 * labels + 1, dropout
            )
            for _ in copies
        )
        self.scorers = nn.ModuleList(
            BiaffineScorer(
                width, labels, edge_dim, label_dim, diagonal_labels, max_distance, dropout
            )
            for _ in copies
        )

    @overrides
    def forward(self, draft: Draft, context: Context, structure: Structure) -> Iterator[Draft]:
        embedded = nn.functional.pad(context.embedded, (0, 0, 1, 0))  # ROOT is its position alone
        stages = cycle(zip(self.encoders, self.scorers, strict=True))
        for encoder, scorer in islice(stages, self.iterations):
            with torch.no_grad():
                relations = self._relations(structure.decode(draft, context), context)
            encoded = encoder(embedded, relations, context.mask)
            rescored = scorer(replace(context, encoded=encoded))
            draft = rescored.on_top_of(draft) if self.shortcut else rescored
            yield draft

    def _relations(self, graph: Decoded, context: Context) -> Tensor:
        """[batch, a, b]: 0 for no edge, then the labels of b→a, then the labels of a→b."""
        upward = torch.zeros_like(context.allowed, dtype=torch.int64)
        upward.view(-1)[graph.edges.cells] = graph.labels + 1
        return upward.where((upward > 0) | (upward.mT == 0), upward.mT + self.labels)
