"""Dependency trees: each word has one head, and one word hangs from ROOT."""

import torch
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor

from ire2f_allennlp.modules.draft import Context, Edges
from ire2f_allennlp.scoring.attachment import AttachmentScorer
from ire2f_allennlp.scoring.scorer import Scorer
from ire2f_allennlp.structures.spanning_tree import best_trees
from ire2f_allennlp.structures.structure import Structure


@Structure.register("tree")
class Tree(Structure):
    """Trains each word to choose its head, and decodes the maximum spanning tree.

    `convention` is that of its metrics: "conll18" or "ptb".
    """

    def __init__(self, vocab: Vocabulary, convention: str = "conll18") -> None:
        super().__init__(vocab)
        self.convention = convention

    @overrides
    def probabilities(self, edge_scores: Tensor, context: Context) -> Tensor:
        return edge_scores.softmax(-1) * context.allowed

    @overrides
    def edge_loss(self, edge_scores: Tensor, context: Context, gold: Edges) -> Tensor:
        return -gold.of(edge_scores.log_softmax(-1)).sum()

    @overrides
    def best_edges(self, edge_scores: Tensor, context: Context) -> Edges:
        is_word = context.mask[:, 1:]
        best = best_trees(edge_scores.detach().cpu().numpy(), is_word.sum(1).cpu().numpy())
        heads = torch.from_numpy(best).to(is_word.device)[:, 1:]
        sentences, words = is_word.nonzero(as_tuple=True)
        return Edges.between(sentences, words + 1, heads[sentences, words], edge_scores.size(1))

    @overrides
    def new_scorer(self) -> Scorer:
        return AttachmentScorer(self.convention)
