"""Dependency trees: each word has one head, and one word hangs from ROOT."""

from collections.abc import Sequence

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor

from ire2f_allennlp.modules.draft import Context, Edges
from ire2f_allennlp.scoring.attachment import AttachmentScorer
from ire2f_allennlp.scoring.scorer import Scorer
from ire2f_allennlp.sentence import MAX_WORDS, Sentence
from ire2f_allennlp.structures.spanning_tree import best_projective_trees, best_trees
from ire2f_allennlp.structures.structure import Structure

MAX_PROJECTIVE_WORDS = 1000  # Eisner's algorithm takes time in the cube of this
_DECODERS = {"mst": best_trees, "eisner": best_projective_trees}


@Structure.register("tree")
class Tree(Structure):
    """Trains each word to choose its head: the Local model of Wang and Tu (2020).

    `convention` is that of its metrics: "conll18" or "ptb". `decoder` is "mst" for the best of all
    trees, or "eisner" for the best projective one.
    """

    one_head = True

    def __init__(
        self,
        vocab: Vocabulary,
        convention: str = "conll18",
        decoder: str = "mst",
        label_weight: float | None = None,
    ) -> None:
        super().__init__(vocab, label_weight)
        if decoder not in _DECODERS:
            raise ConfigurationError(f"decoder must be one of {list(_DECODERS)}, not {decoder!r}")
        self.convention = convention
        self.decoder = decoder
        self.max_words = MAX_PROJECTIVE_WORDS if decoder == "eisner" else MAX_WORDS

    @overrides
    def check(self, sentences: Sequence[Sentence]) -> None:
        for sentence in sentences:
            if len(sentence.words) > self.max_words:
                cause = f"this model's decoder takes at most {self.max_words} words a sentence"
                raise sentence.error(cause)

    @overrides
    def probabilities(self, edge_scores: Tensor, context: Context) -> Tensor:
        if edge_scores.size(-1) >= 16:
            return edge_scores.softmax(-1) * context.allowed
        # On shorter rows, torch's softmax takes several times as long as this.
        weights = (edge_scores - edge_scores.detach().amax(-1, True)).exp()
        return weights / weights.sum(-1, True) * context.allowed

    @overrides
    def edge_loss(self, edge_scores: Tensor, context: Context, gold: Edges) -> Tensor:
        return -gold.of(edge_scores.log_softmax(-1)).sum()

    @overrides
    def best_edges(self, edge_scores: Tensor, context: Context) -> Edges:
        is_word = context.mask[:, 1:]
        scores, lengths = edge_scores.detach().cpu().numpy(), context.lengths.cpu().numpy()
        heads = torch.from_numpy(_DECODERS[self.decoder](scores, lengths)).to(is_word.device)[:, 1:]
        sentences, words = is_word.nonzero(as_tuple=True)
        return Edges.between(sentences, words + 1, heads[sentences, words], edge_scores.size(1))

    @overrides
    def new_scorer(self) -> Scorer:
        return AttachmentScorer(self.convention)
