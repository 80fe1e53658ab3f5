"""The loop of the refiners that pass messages along a draft's likely edges."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat

from overrides import overrides
from torch import Tensor, nn

from ire2f_allennlp.modules.draft import Context, Draft, Edges
from ire2f_allennlp.modules.dropout import Dropout
from ire2f_allennlp.modules.part import Part
from ire2f_allennlp.refiners.refiner import Refiner
from ire2f_allennlp.structures.structure import Structure

# A leaf's message is near zero, and the usual epsilon would blow its noise up.
NORM_EPSILON = 1e-2


class SparseRefiner(Refiner):
    """Repeats `_refine` over the first draft's `likely_edges`.

    With `early_exit`, except in training, a sentence gets no more iterations once it has settled:
    its last step, if taken again for each of them, would not change which edges are more likely
    than not. That is the default for trees. It costs graphs accuracy.
    """

    shares_weights = True
    roles: nn.Module  # from the encoder's output to the first head and dependent vectors, joined

    def __init__(
        self,
        iterations: int,
        width: int,
        candidates: int,
        min_probability: float,
        dropout: float,
        early_exit: bool | None,
        one_head: bool,
    ) -> None:
        super().__init__()
        self.iterations = iterations
        self.output_dim = width
        self.candidates = candidates
        self.min_probability = min_probability
        self.dropout = Dropout(dropout)
        self.early_exit = one_head if early_exit is None else early_exit

    @abstractmethod
    def _refine(self, draft: Draft, kept: Edges, weights: Tensor, context: Context) -> Draft:
        """One iteration."""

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
    return Edges.best_of(likely.view_as(probabilities), probabilities)
