"""IRE²F+: this project's IRE²F, with richer messages, and scores for edges that conflict."""

import torch
from overrides import overrides
from torch import Tensor, nn
from torch.nn import functional

from ire2f_allennlp.modules.biaffine import EdgeBiaffine, LabelBiaffine
from ire2f_allennlp.modules.draft import Context, Draft, Edges
from ire2f_allennlp.modules.edge_review import EdgeReview
from ire2f_allennlp.modules.linear import Linear
from ire2f_allennlp.refiners.refiner import Refiner
from ire2f_allennlp.refiners.sparse import NORM_EPSILON, SparseRefiner


@Refiner.register("ire2f_plus")
class Ire2fPlus(SparseRefiner):
    """For the edge from head i to dependent j, each iteration computes, with shared weights:

        U_ij, u_ij, D_ij, v_ij = P(edge) · Σ_k P(label k | edge) W[k, whether i < j]
        m_w  = [LN(Σ_j U_wj ⊙ d_j + u_wj) ; LN(Σ_i D_iw ⊙ h_i + v_iw)]
        h_w += FFN([m_w ; h_w])
        d_w += FFN([m_w ; d_w])
        S   += Biaffine(h, d) + Review(i→j) + a(d_j) log(1 + edges that cross i→j) + b(d_j) P(j→i)

    The last two terms score edges alone, and pass no gradient to P. `conflicts` switches them,
    and `review` the `EdgeReview`.
    """

    def __init__(
        self,
        input_dim: int,
        labels: int,
        iterations: int = 2,
        width: int = 128,
        candidates: int = 3,
        min_probability: float = 0.01,
        dropout: float = 0.33,
        early_exit: bool | None = None,
        one_head: bool = False,
        max_distance: int = 10,
        conflicts: bool = True,
        review: bool = True,
    ) -> None:
        super().__init__(
            iterations, width, candidates, min_probability, dropout, early_exit, one_head
        )
        self.one_head = one_head
        self.roles = nn.Sequential(Linear(input_dim, 2 * width), nn.LeakyReLU(0.1))
        self.relations = Linear(2 * labels, 4 * width, bias=False)
        nn.init.normal_(self.relations.weight, std=0.7)
        self.norm = nn.LayerNorm(width, eps=NORM_EPSILON, elementwise_affine=False)
        self.update_heads, self.update_dependents = (
            nn.Sequential(Linear(3 * width, width), nn.ReLU(), Linear(width, width))
            for _ in range(2)
        )
        self.edges = EdgeBiaffine(width, max_distance)
        self.labels = LabelBiaffine(width, labels, diagonal=True)
        self.conflicts = Linear(width, 2).zeroed() if conflicts else None
        self.review = EdgeReview(width, labels, max_distance, self.norm) if review else None

    @overrides
    def _refine(self, draft: Draft, kept: Edges, weights: Tensor, context: Context) -> Draft:
        heads, dependents = draft.heads, draft.dependents
        chances = (weights[:, None] * draft.score_labels(kept).softmax(-1)).to(heads.dtype)
        rightward = (kept.heads < kept.dependents)[:, None]
        relations = self.relations(torch.cat([chances * rightward, chances * ~rightward], -1))
        up_gate, down_gate, up, down = relations.chunk(4, -1)  # [kept edges, width] each
        up = up.addcmul(up_gate, kept.at_dependents(dependents))
        down = down.addcmul(down_gate, kept.at_heads(heads))
        sums = kept.sum_at_heads(up, heads), kept.sum_at_dependents(down, heads)
        heard = [self.norm(own).to(heads.dtype) for own in sums]
        heads = heads + self.update_heads(torch.cat([*heard, heads], -1))
        dependents = dependents + self.update_dependents(torch.cat([*heard, dependents], -1))

        scores, labels = self.edges(heads, dependents).float(), self.labels(heads, dependents)
        if self.conflicts is not None:
            edges = torch.zeros_like(scores).put_(kept.cells, weights.detach())
            per_crossing, per_reverse = self.conflicts(dependents).float().chunk(2, -1)
            scores = scores.addcmul(per_reverse, edges.mT)
            if not self.one_head:
                edges = functional.pad(edges[:, :, 1:], (1, 0))  # edges do pass over a graph's top
            scores = scores.addcmul(per_crossing, crossings(edges).log1p_())
        if self.review is None:
            return Draft(heads, dependents, scores, labels).on_top_of(draft)
        of_kept, more_labels = self.review(draft, kept, (up, down), sums, heard)
        scores = scores.put(kept.cells, of_kept.float(), accumulate=True)
        own = Draft(heads, dependents, scores, lambda edges: labels(edges) + more_labels(edges))
        return own.on_top_of(draft)


def crossings(edges: Tensor) -> Tensor:
    """From each edge's probability to the expected number of edges that would cross it.

    Both are [batch, dependent, head]. An edge crosses i < j if one of its ends lies strictly
    between them and the other strictly outside, so prefix sums count them all in quadratic time.
    """
    # before[a, b] sums the edges that have one end before a, and the other before b.
    before = functional.pad((edges + edges.mT).cumsum(-1).cumsum(-2), (1, 0, 1, 0))
    to_anywhere, through_self = before[:, :, -1], before.diagonal(1, 1, 2)
    # At [i, j]: edges with an end before j, and before i + 1, less those that end in i..j.
    before_j = (to_anywhere[:, :-1] - through_self)[:, None] + before[:, :-1, :-1]
    through_i = (to_anywhere[:, 1:] + through_self)[:, :, None] - before[:, 1:, 1:]
    counts = (before_j - through_i).triu_(2).clamp_(min=0)
    return counts + counts.mT
