"""Graphs: each edge is there or not, so a word may have no head or many."""

from collections import Counter

from overrides import overrides
from torch import Tensor
from torch.nn import functional

from ire2f_allennlp.modules.draft import MAX_HEADS, Context, Edges
from ire2f_allennlp.scoring.graph import GraphScorer
from ire2f_allennlp.scoring.scorer import Scorer
from ire2f_allennlp.sentence import Sentence
from ire2f_allennlp.structures.structure import Structure

# The log-odds of an edge that scores zero. Untrained scorers give zero, and few pairs are edges.
PRIOR = -4.0


class IndependentEdges(Structure):
    """Gives each edge its own probability, and trains with binary cross-entropy."""

    @overrides
    def probabilities(self, edge_scores: Tensor, context: Context) -> Tensor:
        return (edge_scores + PRIOR).sigmoid()

    @overrides
    def edge_loss(self, edge_scores: Tensor, context: Context, gold: Edges) -> Tensor:
        log_odds = edge_scores + PRIOR
        gold_log_odds = gold.of(log_odds) * gold.of(context.allowed)
        return functional.softplus(log_odds).sum() - gold_log_odds.sum()

    @overrides
    def decisions(self, context: Context) -> Tensor:
        return context.allowed.sum()


@Structure.register("graph")
class Graph(IndependentEdges):
    """Keeps the edges that are more likely than not."""

    answer_columns: tuple[str, ...] = ("predicate", "frame")

    @overrides
    def check_kept(self, sentence: Sentence) -> None:
        super().check_kept(sentence)
        pairs = {edge[:2] for edge in sentence.edges}
        for word, heads in Counter(word for _, word in pairs).most_common(1):
            if heads > MAX_HEADS:
                raise sentence.error(f"word {word} is given more than {MAX_HEADS} heads", word)

    @overrides
    def best_edges(self, edge_scores: Tensor, context: Context) -> Edges:
        return Edges.best_of(edge_scores > -PRIOR, edge_scores)

    @overrides
    def new_scorer(self) -> Scorer:
        return GraphScorer()
