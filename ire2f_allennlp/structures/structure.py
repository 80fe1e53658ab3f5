"""The interface between scores and a task."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from allennlp.common import Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.errors import UserError
from torch import Tensor, nn

from ire2f_allennlp.data.vocabulary import EDGE_LABELS, OFF_ROOT, ON_ROOT, PLACED_LABELS, labels_of
from ire2f_allennlp.modules.draft import FORBIDDEN, Context, Draft, Edges
from ire2f_allennlp.modules.tagger import summed_cross_entropy
from ire2f_allennlp.scoring.scorer import Scorer
from ire2f_allennlp.sentence import Sentence
from ire2f_allennlp.structures import keeping


class Decoded(NamedTuple):
    edges: Edges  # in order of sentence, then dependent, then head
    labels: Tensor  # [edges]
    probabilities: Tensor  # [edges]: of the edge together with its label


class Structure(nn.Module, Registrable):
    """Turns a draft's scores into probabilities, a loss and a decoded result.

    An edge from ROOT takes only a label that such edges had in training. The most frequent
    of those appears nowhere else, unless training had it elsewhere even more often.

    The edge and label losses are sums, unless a `label_weight` λ asks for Dozat and Manning's
    2[(1 - λ) · mean edge loss + λ · mean label loss] for each word.
    """

    default_implementation = "tree"
    uses_root = True
    one_head = False  # whether each word has exactly one
    # Columns that belong to the answer, so that none is kept from the input.
    answer_columns: tuple[str, ...] = ()
    label_penalties: Tensor  # [2, labels]: for edges from words, and from ROOT

    def __init__(self, vocab: Vocabulary, label_weight: float | None = None) -> None:
        super().__init__()
        self.label_weight = label_weight
        self.labels = labels_of(vocab, EDGE_LABELS)
        if not self.labels:
            raise ConfigurationError("the training data has no labelled edge")
        penalties = torch.zeros(2, len(self.labels))
        placed = labels_of(vocab, PLACED_LABELS)  # most frequent first
        if on_root := [entry[1:] for entry in placed if entry[0] == ON_ROOT]:
            penalties[1] = FORBIDDEN
            penalties[1, list(map(self.labels.index, on_root))] = 0
            if OFF_ROOT + on_root[0] not in placed[: placed.index(ON_ROOT + on_root[0])]:
                penalties[0, self.labels.index(on_root[0])] = FORBIDDEN
        self.register_buffer("label_penalties", penalties, persistent=False)

    def check(self, sentences: Sequence[Sentence]) -> None:
        """Raise an InputError for a sentence that this structure cannot take."""

    def check_kept(self, sentence: Sentence) -> None:
        """Raise an InputError if no result could have the sentence's own edges."""
        keeping.check_edges(sentence)

    def around(self, context: Context, sentences: Sequence[Sentence]) -> Context:
        """The context in which every draft has the sentences' own edges."""
        given = keeping.as_mask([sentence.edges for sentence in sentences], context.allowed)
        return replace(context, allowed=context.allowed | given, required=given)

    def allowed_edges(self, mask: Tensor, sentences: Sequence[Sentence]) -> Tensor:
        """[batch, nodes] to [batch, dependent, head]. No node heads itself or ROOT."""
        allowed = mask[:, :, None] & mask[:, None, :]
        allowed[:, 0] = False
        allowed.diagonal(dim1=1, dim2=2).fill_(False)
        return allowed

    @abstractmethod
    def probabilities(self, edge_scores: Tensor, context: Context) -> Tensor:
        """[batch, dependent, head], and zero where an edge is not allowed."""

    @abstractmethod
    def edge_loss(self, edge_scores: Tensor, context: Context, gold: Edges) -> Tensor:
        """Summed over the batch."""

    @abstractmethod
    def best_edges(self, edge_scores: Tensor, context: Context) -> Edges: ...

    @abstractmethod
    def new_scorer(self) -> Scorer:
        """The task's official measure."""

    def loss(self, draft: Draft, context: Context, gold: Edges, labels: Tensor) -> Tensor:
        label_loss = summed_cross_entropy(draft.score_labels(gold), labels)
        edge_loss = self.edge_loss(draft.edge_scores, context, gold)
        if self.label_weight is None:
            return edge_loss + label_loss
        means = edge_loss / self.decisions(context).clamp(min=1), label_loss / max(len(labels), 1)
        return 2 * context.lengths.sum() * torch.lerp(*means, self.label_weight)

    def decisions(self, context: Context) -> Tensor:
        """The number of terms in `edge_loss`."""
        return context.lengths.sum()

    def word_loss(self, context: Context, sentences: Sequence[Sentence]) -> Tensor:
        """The summed loss of whatever `complete` predicts."""
        return torch.zeros((), device=context.mask.device)

    def complete(self, context: Context, parsed: Sequence[Sentence]) -> None:
        """Add to sentences that have their edges and tags what else the task asks for."""

    def choose_edges(self, edge_scores: Tensor, context: Context) -> tuple[Edges, Tensor]:
        """The edges of the result, and their probabilities."""
        edges = self.best_edges(edge_scores, context)
        return edges, edges.of(self.probabilities(edge_scores, context))

    def decode(self, draft: Draft, context: Context) -> Decoded:
        if not draft.edge_scores.sum().isfinite():
            raise UserError("the model gives scores that are not finite; its weights are damaged")
        edges, edge_probabilities = self.choose_edges(draft.edge_scores, context)
        penalties = self.label_penalties.index_select(0, (edges.head_positions == 0).long())
        label_scores = draft.score_labels(edges).float() + penalties
        label_probabilities, labels = label_scores.softmax(-1).max(-1)
        return Decoded(edges, labels, edge_probabilities * label_probabilities)
