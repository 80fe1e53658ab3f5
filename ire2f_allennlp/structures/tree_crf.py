"""A conditional random field over projective trees (Zhang, Li and Zhang, 2020)."""

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor, nn

from ire2f_allennlp.modules.draft import FORBIDDEN, Context, Edges
from ire2f_allennlp.modules.dropout import Dropout
from ire2f_allennlp.modules.linear import Linear
from ire2f_allennlp.structures.eisner import log_partition, projective_trees
from ire2f_allennlp.structures.structure import Structure
from ire2f_allennlp.structures.tree import Tree

MAX_SECOND_ORDER_WORDS = 400  # sibling scores take memory in the cube of this


class SiblingTriaffine(nn.Module):
    """Scores a head with two of its dependents, the inner of which is nearer to it."""

    def __init__(self, input_dim: int, width: int, dropout: float) -> None:
        super().__init__()
        self.roles = nn.Sequential(
            Linear(input_dim, 3 * width), nn.LeakyReLU(0.1), Dropout(dropout)
        )
        self.matrices = Linear(width, (width + 1) ** 2, bias=False).zeroed()

    def forward(self, encoded: Tensor) -> Tensor:
        """[batch, words, input_dim] to [batch, head, inner, outer]."""
        heads, inner, outer = self.roles(encoded).chunk(3, -1)
        inner, outer = (nn.functional.pad(role, (0, 1), value=1) for role in (inner, outer))
        batch, words, width = inner.shape
        # Divided by the width, or one step on its million weights would swamp the edge scores.
        matrices = self.matrices(heads / width).view(batch, words * width, width)
        with_inner = (matrices @ inner.mT).view(batch, words, width, words)
        return (with_inner.mT.flatten(1, 2) @ outer.mT).view(batch, words, words, words)


@Structure.register("tree_crf")
class TreeCrf(Tree):
    """Trains on the likelihood of whole trees, and decodes the tree whose edges have the largest
    sum of marginals (minimum Bayes risk). The second `order` also scores adjacent siblings.

    A gold tree that is not projective, or has two roots, trains only its labels.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        input_dim: int,
        order: int = 2,
        sibling_dim: int = 100,
        dropout: float = 0.33,
        convention: str = "conll18",
        label_weight: float | None = None,
    ) -> None:
        if order not in (1, 2):
            raise ConfigurationError(f"tree_crf needs an order of 1 or 2, not {order}")
        super().__init__(vocab, convention, "eisner", label_weight)
        self.siblings = SiblingTriaffine(input_dim, sibling_dim, dropout) if order == 2 else None
        if order == 2:
            self.max_words = MAX_SECOND_ORDER_WORDS

    @overrides
    def probabilities(self, edge_scores: Tensor, context: Context) -> Tensor:
        """The marginals. No gradient flows through them."""
        with torch.no_grad():
            return projective_trees(edge_scores, context.lengths, self._siblings(context)).edges

    @overrides
    def edge_loss(self, edge_scores: Tensor, context: Context, gold: Edges) -> Tensor:
        # The gold score is that of all trees that have the gold edges, so a head may be blank.
        is_gold = torch.zeros_like(context.allowed)
        is_gold.view(-1)[gold.cells] = True
        gold_scores = edge_scores.where(is_gold | ~is_gold.any(-1, True), FORBIDDEN)
        siblings = self._siblings(context)
        every_tree = log_partition(edge_scores, context.lengths, siblings)
        gold_trees = log_partition(gold_scores, context.lengths, siblings)
        return (every_tree - gold_trees).where(gold_trees > FORBIDDEN / 2, 0).sum()

    @overrides
    def choose_edges(self, edge_scores: Tensor, context: Context) -> tuple[Edges, Tensor]:
        marginals = self.probabilities(edge_scores, context)
        edges = self.best_edges(context.forbid(marginals), context)
        return edges, edges.of(marginals).clamp(max=1)

    def _siblings(self, context: Context) -> Tensor | None:
        return None if self.siblings is None else self.siblings(context.encoded[:, 1:])
