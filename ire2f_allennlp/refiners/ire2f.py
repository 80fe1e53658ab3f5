"""IRE²F: refinement by passing messages along a draft's edges (Li et al., IJCAI 2023)."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat

from overrides import overrides
from torch import Tensor, nn

from ire2f_allennlp.modules.biaffine import EdgeBiaffine, LabelBiaffine
from ire2f_allennlp.modules.draft import Context, Draft, Edges, remembering
from ire2f_allennlp.modules.dropout import Dropout
from ire2f_allennlp.modules.linear import Linear
from ire2f_allennlp.modules.part import Part
from ire2f_allennlp.refiners.refiner import Refiner
from ire2f_allennlp.structures.structure import Structure

# A leaf's message is near zero, and the usual epsilon would blow its noise up.
_NORM_EPSILON = 1e-2


@Refiner.register("ire2f")
class Ire2f(Refiner):
    """For the edge from head i to dependent j, each iteration computes, with shared weights:

        E_ij = P(edge) · Σ_k P(label k | edge) W_k
        d_j += FFN(LN(Σ_i E_ij ⊙ h_i))
        h_i += FFN(LN(Σ_j E_ij ⊙ d_j))
        S   += Biaffine(h, d)

    Messages pass only along the first draft's likely edges; see `likely_edges`. The last four
    arguments are the paper's ablations, which docs/model.md spells out.

    With `early_exit`, except in training, a sentence gets no more iterations once it has settled:
    its last step, if taken again for each of them, would not change which edges are more likely
    than not. That is the default for trees. It costs graphs accuracy.
    """

    shares_weights = True

    def __init__(
        self,
        input_dim: int,
        labels: int,
        iterations: int = 2,
        width: int = 128,
        candidates: int = 3,
        min_probability: float = 0.01,
        dropout: float = 0.2,
        early_exit: bool | None = None,
        one_head: bool = False,
        shortcut: bool = True,
        relation_attention: bool = True,
        feedforward: bool = True,
        residual: bool = True,
    ) -> None:
        super().__init__()
        self.iterations = iterations
        self.candidates = candidates
        self.min_probability = min_probability
        self.early_exit = one_head if early_exit is None else early_exit
        self.shortcut = shortcut
        self.output_dim = width
        self.residual = residual
        self.roles = Linear(input_dim, 2 * width)
        self.relations = Linear(labels, width, bias=False) if relation_attention else None
        if self.relations is not None:
            nn.init.normal_(self.relations.weight)
        self.update_heads = _update(width, feedforward)
        self.update_dependents = _update(width, feedforward)
        self.edges = EdgeBiaffine(width)
        self.labels = LabelBiaffine(width, labels, diagonal=True)
        self.dropout = Dropout(dropout)

    @overrides
    def forward(self, draft: Draft, context: Context, structure: Structure) -> Iterator[Draft]:
        roles = self.dropout(self.roles(context.encoded))
        heads, dependents = (role.contiguous() for role in roles.chunk(2, -1))
        probabilities = structure.probabilities(draft.edge_scores, context)
        kept = likely_edges(probabilities.detach(), self.candidates, self.min_probability)
        draft = replace(draft, heads=heads, dependents=dependents)
        state = draft, kept, kept.of(probabilities), context
        return self._iterate(*state, structure, self.iterations)

    def _iterate(
        self,
        draft: Draft,
        kept: Edges,
        weights: Tensor,  # [kept edges]: their probabilities
        context: Context,
        structure: Structure,
        iterations: int,
    ) -> Iterator[Draft]:
        for left in reversed(range(iterations)):
            last, draft = draft, self._refine(draft, kept, weights, context)
            yield draft
            if not left:
                return
            weights = kept.of(structure.probabilities(draft.edge_scores, context))
            if self.training or not self.early_exit:
                continue
            later_scores = last.edge_scores.lerp(draft.edge_scores, left + 1)
            later = kept.of(structure.probabilities(later_scores, context))
            changing = kept.sentences[(weights > 0.5) != (later > 0.5)]
            part = Part(context.mask.new_zeros(len(context.mask)).index_fill_(0, changing, True))
            if not len(part.numbers):
                yield from repeat(draft, left)
                return
            if len(part.numbers) < len(part.chosen):
                edges, places = part.edges(kept)
                state = part.draft(draft), edges, weights[places], part.context(context)
                for done, own in enumerate(self._iterate(*state, structure, left), 1):
                    yield part.merged(draft, own, with_vectors=done == left)
                return

    def _refine(self, draft: Draft, kept: Edges, weights: Tensor, context: Context) -> Draft:
        heads, dependents = draft.heads, draft.dependents
        relations = weights[:, None].to(heads.dtype)
        if self.relations is not None:  # [kept edges, 1] to [kept edges, width]
            relations = relations * self.relations(draft.score_labels(kept).softmax(-1))
        from_heads = kept.sum_at_dependents(relations * kept.at_heads(heads), heads)
        from_dependents = kept.sum_at_heads(relations * kept.at_dependents(dependents), heads)
        heads = self._step(heads, self.update_heads(from_dependents))
        dependents = self._step(dependents, self.update_dependents(from_heads))
        return self._rescore(draft, context, heads, dependents)

    def _step(self, vectors: Tensor, update: Tensor) -> Tensor:
        return vectors + update if self.residual else update

    def _rescore(self, last: Draft, context: Context, heads: Tensor, dependents: Tensor) -> Draft:
        scores, score_labels = self.edges(heads, dependents), self.labels(heads, dependents)
        if self.shortcut:
            return Draft(heads, dependents, scores, score_labels).on_top_of(last)
        return Draft(heads, dependents, context.forbid(scores), remembering(score_labels))


def likely_edges(probabilities: Tensor, candidates: int, min_probability: float) -> Edges:
    """Each word's best `candidates` heads, less those at or under `min_probability`.

    Any further edge over 1 / (candidates + 1) is kept too. A tree has none, and in a graph a
    word with many heads loses none.
    """
    rows = probabilities.flatten(0, -2)
    likely = rows > min_probability
    crowded = (likely.sum(-1) > candidates).nonzero().flatten()  # few, and ranking is slow
    if len(crowded):
        rows = rows.index_select(0, crowded)
        best = (rows > 1 / (candidates + 1)).scatter_(-1, rows.topk(candidates).indices, True)
        likely[crowded] &= best
    return Edges.where(likely.view_as(probabilities))


def _update(width: int, feedforward: bool) -> nn.Module:
    norm = nn.LayerNorm(width, eps=_NORM_EPSILON)
    if not feedforward:
        return norm
    return nn.Sequential(norm, Linear(width, width), nn.ReLU(), Linear(width, width))
