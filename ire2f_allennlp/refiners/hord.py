"""HORD: mean-field inference over pairs of edges (Wang et al., 2019; Wang and Tu, 2020)."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import torch
from allennlp.common.checks import ConfigurationError
from overrides import overrides
from torch import Tensor, nn

from ire2f_allennlp.modules.draft import Context, Draft
from ire2f_allennlp.modules.dropout import Dropout
from ire2f_allennlp.modules.linear import Linear
from ire2f_allennlp.refiners.refiner import Refiner
from ire2f_allennlp.structures.structure import Structure

# From the probabilities Q to what each edge hears from one kind of neighbour. Both are
# [batch, dependent, head]. Each sums over all k by matrix products, and then takes away the k
# that would name the edge itself or its reverse. Factors are [batch, nodes, rank].
Message = Callable[[Tensor], Tensor]


def siblings(dependent: Tensor, head: Tensor) -> Message:
    """Σ_k Q(i→k) Σ_r head_i dependent_j dependent_k"""
    own = dependent.square() @ head.mT
    return lambda q: dependent @ (head * (q.mT @ dependent)).mT - q * own


def coparents(head: Tensor, dependent: Tensor) -> Message:
    """Σ_k Q(k→j) Σ_r head_i dependent_j head_k"""
    own = dependent @ head.square().mT
    return lambda q: (dependent * (q @ head)) @ head.mT - q * own


def grandparents(top: Tensor, bottom: Tensor, middle: Tensor) -> Message:
    """Σ_k Q(j→k) Σ_r top_i middle_j bottom_k + Q(k→i) Σ_r top_k middle_i bottom_j"""
    cycle = middle @ (top * bottom).mT
    cycle = cycle + cycle.mT

    def message(q: Tensor) -> Tensor:
        from_below = (middle * (q.mT @ bottom)) @ top.mT
        from_above = bottom @ (middle * (q @ top)).mT
        return from_below + from_above - q.mT * cycle

    return message


_PARTS: dict[str, tuple[Callable[..., Message], int]] = {  # with the number of their factors
    "sibling": (siblings, 2),
    "grandparent": (grandparents, 3),
    "coparent": (coparents, 2),
}


@Refiner.register("hord")
class Hord(Refiner):
    """Each iteration adds to the first scores what an edge hears from the edges that it touches.

    The structure turns scores into probabilities, so it makes this the Local or the Single model.
    Scores of pairs are sums of `rank` products, and are never built: time and memory grow as the
    square of the sentence's length. By default, co-parents count where a word may have two heads.
    """

    shares_weights = True
    supervises_input = False

    def __init__(
        self,
        input_dim: int,
        one_head: bool,
        iterations: int = 3,
        rank: int = 64,
        parts: list[str] | None = None,
        dropout: float = 0.25,
    ) -> None:
        super().__init__()
        self.parts = list(_PARTS)[: 2 if one_head else 3] if parts is None else parts
        if not self.parts or not _PARTS.keys() >= set(self.parts):
            raise ConfigurationError(f"parts must be some of {list(_PARTS)}, not {parts}")
        self.iterations = iterations
        self.rank = rank
        self.sizes = [rank * _PARTS[part][1] for part in self.parts]
        self.factors = Linear(input_dim, sum(self.sizes))
        # With one factor of each part at zero, training starts from the first-order parser.
        for parameter in self.factors.parameters():
            for part in parameter.detach().split(self.sizes):
                nn.init.zeros_(part[-rank:])
        self.dropout = Dropout(dropout)

    def factors_of(self, context: Context) -> dict[str, list[Tensor]]:
        """For each part, its [batch, nodes, rank] factors."""
        # Scaled so that a sum of `rank` products of three is about as large as one factor.
        factors = self.dropout(self.factors(context.encoded)) * self.rank ** (-1 / 3)
        return {
            name: [factor.contiguous() for factor in part.split(self.rank, -1)]
            for name, part in zip(self.parts, factors.split(self.sizes, -1), strict=True)
        }

    @overrides
    def forward(self, draft: Draft, context: Context, structure: Structure) -> Iterator[Draft]:
        factors = self.factors_of(context)
        messages = [_PARTS[name][0](*part) for name, part in factors.items()]
        dtype, first_scores = factors[self.parts[0]][0].dtype, draft.edge_scores
        not_a_loop = 1 - torch.eye(first_scores.size(1), dtype=dtype, device=first_scores.device)
        for left in reversed(range(self.iterations)):
            q = structure.probabilities(draft.edge_scores, context).to(dtype) * not_a_loop
            scores = sum((message(q) for message in messages), first_scores)
            draft = replace(draft, edge_scores=scores, supervised=not left)
            yield draft
