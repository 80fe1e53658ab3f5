"""The base of the embedders of pretrained inputs."""

from abc import abstractmethod

from allennlp.modules import TokenEmbedder
from overrides import overrides
from torch import Tensor, nn

from ire2f_allennlp.data.indexers import Text
from ire2f_allennlp.modules.linear import Linear


class PretrainedEmbedder(TokenEmbedder):
    """Reads the indexer `text`, and may project its vectors."""

    def __init__(self, width: int, projection_dim: int | None) -> None:
        super().__init__()
        self.output_dim = projection_dim or width
        self.projection = Linear(width, projection_dim) if projection_dim else nn.Identity()

    @overrides
    def get_output_dim(self) -> int:
        return self.output_dim

    def forward(self, text: Text, real: Tensor) -> Tensor:
        """To [batch, words, output_dim], where `real` is [batch, words]."""
        vectors = self.projection(self.embed(text))
        padded = vectors.new_zeros(real.numel(), self.output_dim)
        return padded.index_copy(0, real.flatten().nonzero()[:, 0], vectors).view(*real.shape, -1)

    @abstractmethod
    def embed(self, text: Text) -> Tensor:
        """[all the words, width]."""
