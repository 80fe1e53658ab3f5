"""The interface of refiners."""

from abc import abstractmethod
from collections.abc import Iterator

from allennlp.common import Registrable
from torch import nn

from ire2f_allennlp.modules.draft import Context, Draft
from ire2f_allennlp.structures.structure import Structure


class Refiner(nn.Module, Registrable):
    """Improves a draft, and knows nothing of tasks or files.

    The model fills in these constructor arguments, where they are declared: `input_dim` (the
    width of `Context.encoded`), `embedding_dim` (of `Context.embedded`), `draft_dim` (of the
    draft's vectors), `labels` (their number) and `one_head` (whether a word has just one).
    """

    iterations = 1  # the number of drafts that it yields
    shares_weights = False  # whether all iterations do, so that `iterations` may be raised
    early_exit = False  # whether it may pass over sentences that have settled
    output_dim: int | None = None  # the width of its drafts' vectors, if not `draft_dim`
    supervises_input = True  # whether the draft that it is given keeps its loss

    @abstractmethod
    def forward(self, draft: Draft, context: Context, structure: Structure) -> Iterator[Draft]:
        """Yield a draft for each iteration."""
