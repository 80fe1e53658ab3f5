"""Semantic roles: a graph of edges from predicates to their arguments, and a sense for each."""

from collections.abc import Sequence

import torch
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor

from ire2f_allennlp.data.vocabulary import labels_of, tag_namespace
from ire2f_allennlp.modules.draft import Context
from ire2f_allennlp.modules.senses import SenseTagger
from ire2f_allennlp.scoring.roles import RoleScorer
from ire2f_allennlp.scoring.scorer import Scorer
from ire2f_allennlp.sentence import PREDICATE, Sentence, split_roles
from ire2f_allennlp.structures.graph import Graph
from ire2f_allennlp.structures.structure import Structure


@Structure.register("propositions")
class Propositions(Graph):
    """A model with a tagger for the column "predicate" finds the predicates itself: they are the
    words that it marks, and all that head an edge. Otherwise they are given, and no other word
    may head one.

    Senses are made from the column `sense_source`: "form" or "lemma".
    """

    uses_root = False

    def __init__(
        self,
        vocab: Vocabulary,
        input_dim: int,
        sense_source: str = "form",
        label_weight: float | None = None,
    ) -> None:
        super().__init__(vocab, label_weight)
        self.senses = SenseTagger(vocab, input_dim, sense_source)
        self.predicates_given = not labels_of(vocab, tag_namespace("predicate"))
        self.answer_columns = ("sense",) if self.predicates_given else ("predicate", "sense")
        self._joins_roles = any("|" in label for label in self.labels)

    @overrides
    def check(self, sentences: Sequence[Sentence]) -> None:
        if self.predicates_given:
            for sentence in sentences:
                if "predicate" not in sentence.columns:
                    raise sentence.error('this model needs the column "predicate", of Y and _')

    @overrides
    def check_kept(self, sentence: Sentence) -> None:
        super().check_kept(sentence)
        if any(edge.head == 0 for edge in sentence.edges):
            raise sentence.error("a role's head must be a word, not 0")

    @overrides
    def allowed_edges(self, mask: Tensor, sentences: Sequence[Sentence]) -> Tensor:
        """A predicate may be its own argument, and ROOT has no edges."""
        words = mask.clone()
        words[:, 0] = False
        heads = words
        if self.predicates_given:
            marks = [mark == PREDICATE for s in sentences for mark in s.columns["predicate"]]
            heads = words.masked_scatter(words, torch.tensor(marks, device=mask.device))
        return words[:, :, None] & heads[:, None, :]

    @overrides
    def word_loss(self, context: Context, sentences: Sequence[Sentence]) -> Tensor:
        return self.senses.loss(context.encoded, sentences)

    @overrides
    def complete(self, context: Context, parsed: Sequence[Sentence]) -> None:
        self.senses.annotate(context.encoded, parsed)
        for sentence in parsed if self._joins_roles else ():
            sentence.edges = split_roles(sentence.edges)

    @overrides
    def new_scorer(self) -> Scorer:
        return RoleScorer()
