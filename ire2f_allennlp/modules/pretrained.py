"""What embedders of pretrained inputs share."""

import hashlib
from abc import abstractmethod
from pathlib import Path

from allennlp.models.archival import ASSETS_NAME
from allennlp.modules import TokenEmbedder
from overrides import overrides
from torch import Tensor, nn

from ire2f_allennlp.data.indexers import Text
from ire2f_allennlp.modules.linear import Linear


def asset_folder(serialization_dir: str, *source: object) -> Path:
    """Where an embedder keeps what it needs of its `source`. The folder goes into the archive."""
    return Path(serialization_dir, ASSETS_NAME, hashlib.sha256(ascii(source).encode()).hexdigest())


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
