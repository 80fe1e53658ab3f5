"""IRE²F: refinement by passing messages along a draft's edges (Li et al., IJCAI 2023)."""

from overrides import overrides
from torch import Tensor, nn

from ire2f_allennlp.modules.biaffine import EdgeBiaffine, LabelBiaffine
from ire2f_allennlp.modules.draft import Context, Draft, Edges, remembering
from ire2f_allennlp.modules.linear import Linear
from ire2f_allennlp.refiners.refiner import Refiner
from ire2f_allennlp.refiners.sparse import NORM_EPSILON, SparseRefiner


@Refiner.register("ire2f")
class Ire2f(SparseRefiner):
    """For the edge from head i to dependent j, each iteration computes, with shared weights:

        E_ij = P(edge) · Σ_k P(label k | edge) W_k
        d_j += FFN(LN(Σ_i E_ij ⊙ h_i))
        h_i += FFN(LN(Σ_j E_ij ⊙ d_j))
        S   += Biaffine(h, d)

    The last four arguments are the paper's ablations, which docs/model.md spells out.
    """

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
        super().__init__(
            iterations, width, candidates, min_probability, dropout, early_exit, one_head
        )
        self.shortcut = shortcut
        self.residual = residual
        self.roles = Linear(input_dim, 2 * width)
        self.relations = Linear(labels, width, bias=False) if relation_attention else None
        if self.relations is not None:
            nn.init.normal_(self.relations.weight)
        self.update_heads = _update(width, feedforward)
        self.update_dependents = _update(width, feedforward)
        self.edges = EdgeBiaffine(width)
        self.labels = LabelBiaffine(width, labels, diagonal=True)

    @overrides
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


def _update(width: int, feedforward: bool) -> nn.Module:
    norm = nn.LayerNorm(width, eps=NORM_EPSILON)
    if not feedforward:
        return norm
    return nn.Sequential(norm, Linear(width, width), nn.ReLU(), Linear(width, width))
