"""A label for each word, from the encoder's output."""

import numpy as np
from allennlp.common import FromParams
from torch import Tensor, nn
from torch.nn import functional

from ire2f_allennlp.data.vocabulary import NO_TARGET
from ire2f_allennlp.modules.linear import Linear


def summed_cross_entropy(scores: Tensor, targets: Tensor) -> Tensor:
    """Over [items, classes] and [items], leaving out the items that have no target."""
    return functional.cross_entropy(
        scores.float(), targets, ignore_index=NO_TARGET, reduction="sum"
    )


class Tagger(nn.Module, FromParams):
    """Its loss counts `weight` times. An `auxiliary` tagger only helps to train the encoder."""

    def __init__(
        self, input_dim: int, tags: list[str], weight: float = 1.0, auxiliary: bool = False
    ) -> None:
        super().__init__()
        self.tags = np.array(tags, object)
        self.weight = weight
        self.auxiliary = auxiliary
        self.output = Linear(input_dim, len(tags))

    def loss(self, encoded: Tensor, gold: Tensor) -> Tensor:
        """Summed over the words. `encoded` is [batch, nodes, width], `gold` [batch, words]."""
        scores = self.output(encoded)[:, 1:]
        return self.weight * summed_cross_entropy(scores.flatten(0, 1), gold.flatten())

    def predict(self, encoded: Tensor) -> list[list[str]]:
        """[batch, nodes, width] to each sentence's tags, with its padding."""
        return self.tags[self.output(encoded)[:, 1:].argmax(-1).cpu().numpy()].tolist()
