"""Dependency trees: each word has one head, and one word hangs from ROOT."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from overrides import overrides
from torch import Tensor

from ire2f_allennlp.formats.conllu import find_cycle
from ire2f_allennlp.modules.draft import Context, Edges
from ire2f_allennlp.scoring.attachment import AttachmentScorer
from ire2f_allennlp.scoring.scorer import Scorer
from ire2f_allennlp.sentence import HEADLESS_LABELS, MAX_WORDS, Edge, Sentence
from ire2f_allennlp.structures import keeping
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
    def check_kept(self, sentence: Sentence) -> None:
        super().check_kept(sentence)
        edges, not_roots = self._implied(sentence)
        heads = [0] * (len(sentence.words) + 1)
        seen = set()
        for head, word, _, _ in edges:
            if word in seen:
                raise sentence.error(f"word {word} is given two heads", word)
            seen.add(word)
            heads[word] = head
        if word := find_cycle(heads):
            raise sentence.error(f"the given heads make a cycle through word {word}", word)
        roots = [edge.dependent for edge in edges if edge.head == 0]
        if roots[1:]:
            cause = f"words {roots[0]} and {roots[1]} are both given as the root; a tree has one"
            raise sentence.error(cause, roots[1])
        if not roots and len(edges) + len(not_roots) == len(sentence.words):
            raise sentence.error("the given heads and labels leave no word that could be the root")

    @overrides
    def around(self, context: Context, sentences: Sequence[Sentence]) -> Context:
        sides = zip(*map(self._implied, sentences), strict=True)
        given, barred = (keeping.as_mask(edges, context.allowed) for edges in sides)
        barred[:, :, 0] |= given[:, :, 0].any(1, True)
        return replace(context, allowed=given.where(given.any(-1, True), context.allowed & ~barred))

    def _implied(self, sentence: Sentence) -> tuple[list[Edge], list[Edge]]:
        """The edges that must be, and those from ROOT that cannot: a label may say which."""
        edges = list(sentence.edges)
        not_roots: list[Edge] = []
        for word, label in enumerate(sentence.column(HEADLESS_LABELS), 1):
            if label in self.labels:
                off_root, on_root = self.label_penalties[:, self.labels.index(label)].tolist()
                if off_root or on_root:
                    (edges if off_root else not_roots).append(Edge(0, word, label))
        return edges, not_roots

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
