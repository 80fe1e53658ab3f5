"""Working on only some sentences of a batch."""

from functools import cache

from torch import Tensor

from ire2f_allennlp.modules.draft import Context, Draft, Edges, remembering


class Part:
    """The sentences of a batch that are `chosen`, which is [batch], as a batch of their own."""

    def __init__(self, chosen: Tensor) -> None:
        self.chosen = chosen
        self.numbers = chosen.nonzero().flatten()

    def context(self, whole: Context) -> Context:
        return Context(**{k: self._rows(v) for k, v in vars(whole).items() if v is not None})

    def edges(self, whole: Edges) -> tuple[Edges, Tensor]:
        """Those in this part, and their places among all."""
        places = self.chosen[whole.sentences].nonzero().flatten()
        inside = whole.subset(places)
        return inside.moved_to((self.chosen.cumsum(0) - 1)[inside.sentences]), places

    def draft(self, whole: Draft) -> Draft:
        def score_labels(edges: Edges) -> Tensor:
            return whole.score_labels(edges.moved_to(self.numbers[edges.sentences]))

        heads, dependents, scores = map(
            self._rows, (whole.heads, whole.dependents, whole.edge_scores)
        )
        return Draft(heads, dependents, scores, remembering(score_labels))

    def merged(self, whole: Draft, own: Draft, with_vectors: bool) -> Draft:
        """`whole`, with this part's scores taken from its `own` draft. Only the next refiner reads
        a draft's vectors, so only the last needs them."""

        def score_labels(edges: Edges) -> Tensor:
            inside, places = self.edges(edges)
            outside = (~self.chosen[edges.sentences]).nonzero().flatten()
            settled = whole.score_labels(edges.subset(outside))
            scores = settled.new_empty(len(edges.cells), settled.size(1))
            scores[outside], scores[places] = settled, own.score_labels(inside).to(scores.dtype)
            return scores

        heads, dependents = whole.heads, whole.dependents
        if with_vectors:
            heads = _replaced(heads, self.numbers, own.heads)
            dependents = _replaced(dependents, self.numbers, own.dependents)
        scores = _replaced(whole.edge_scores, self.numbers, own.edge_scores)
        return Draft(heads, dependents, scores, cache(score_labels))

    def _rows(self, values: Tensor) -> Tensor:
        return values.index_select(0, self.numbers)


def _replaced(values: Tensor, rows: Tensor, new: Tensor) -> Tensor:
    return values.index_copy(0, rows, new.to(values.dtype))
