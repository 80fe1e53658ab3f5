"""The interface of refiners."""

from abc import abstractmethod
from collections.abc import Iterator

from allennlp.common import Registrable
from torch import nn

from ire2f_allennlp.modules.draft import Context, Draft
from ire2f_allennlp.structures.structure import Structure


class Refiner(nn.Module, Registrable):
    """Improves a draft, and knows nothing of tasks or files.

    The model fills in the constructor arguments `input_dim` (the width of `Context.encoded`),
    `embedding_dim` (of `Context.embedded`) and `labels` (their number), where they are declared.
    """

    @abstractmethod
    def forward(self, draft: Draft, context: Context, structure: Structure) -> Iterator[Draft]:
        """Yield a draft for each iteration."""
