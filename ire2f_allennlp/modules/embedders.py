"""Embedders for the `column` and `spelling` indexers."""

from abc import abstractmethod
from typing import Any

import torch
from allennlp.data import Vocabulary
from allennlp.modules import Embedding, TokenEmbedder
from overrides import overrides
from torch import Tensor, nn
from torch.nn import functional

from ire2f_allennlp.data.vocabulary import UNKNOWN
from ire2f_allennlp.modules.bilstm import FusedBiLstm
from ire2f_allennlp.modules.dropout import Dropout
from ire2f_allennlp.modules.linear import Linear


@TokenEmbedder.register("dropped_embedding")
class DroppedEmbedding(Embedding):
    """The stock embedding, which in training treats a share of its tokens as unknown."""

    def __init__(self, unknown_rate: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.dropout = Dropout(unknown_rate)

    @overrides
    def forward(self, tokens: Tensor) -> Tensor:
        if self.training and self.dropout.threshold:
            tokens = tokens.where(self.dropout.draw_kept(tokens).bool(), UNKNOWN)
        return super().forward(tokens)


class SpellingEmbedder(TokenEmbedder):
    """Encodes each distinct word of a batch once, from its characters."""

    def __init__(self, characters: int, character_dim: int, output_dim: int) -> None:
        super().__init__()
        self.characters = nn.Parameter(torch.randn(characters, character_dim))
        self.output_dim = output_dim

    @overrides
    def get_output_dim(self) -> int:
        return self.output_dim

    def forward(self, spellings: Tensor, rows: Tensor) -> Tensor:
        """[distinct words, characters] and [batch, words] to [batch, words, output_dim]."""
        return _select(self.encode(spellings), rows)

    @abstractmethod
    def encode(self, spellings: Tensor) -> Tensor:
        """[distinct words, characters] to [distinct words, output_dim]."""


@TokenEmbedder.register("character_cnn")
class CharacterCnn(SpellingEmbedder):
    """A convolution centred on each character, and the maximum over the word."""

    def __init__(
        self,
        vocab: Vocabulary,
        output_dim: int,
        character_dim: int = 32,
        window: int = 5,
        vocab_namespace: str = "characters",
    ) -> None:
        super().__init__(vocab.get_vocab_size(vocab_namespace), character_dim, output_dim)
        self.window = window
        self.filters = Linear(window * character_dim, output_dim)

    @overrides
    def encode(self, spellings: Tensor) -> Tensor:
        real = spellings != 0
        # The padding id marks a word's edges. Only windows on real characters are computed.
        padded = functional.pad(spellings, (self.window // 2, (self.window - 1) // 2))
        windows = padded.unfold(1, self.window, 1)[real]  # [all characters, window]
        features = self.filters(_select(self.characters, windows).flatten(1))
        # Past a word's end its last character repeats, which leaves the maximum as it is.
        spread = _select(features, real.flatten().cumsum(0).view_as(real) - 1)
        channels_last = spread[:, None].permute(0, 3, 1, 2)  # the layout that pools fastest
        return functional.max_pool2d(channels_last, (1, real.size(1))).flatten(1).relu()


@TokenEmbedder.register("character_bilstm")
class CharacterBiLstm(SpellingEmbedder):
    """The last state of an LSTM in each direction."""

    def __init__(
        self,
        vocab: Vocabulary,
        hidden_size: int,
        character_dim: int = 50,
        vocab_namespace: str = "characters",
    ) -> None:
        super().__init__(vocab.get_vocab_size(vocab_namespace), character_dim, 2 * hidden_size)
        self.lstm = FusedBiLstm(character_dim, hidden_size)

    @overrides
    def encode(self, spellings: Tensor) -> Tensor:
        real = spellings != 0
        forward, backward = self.lstm(_select(self.characters, spellings), real).chunk(2, -1)
        last = forward[torch.arange(len(real), device=real.device), real.sum(1) - 1]
        return torch.cat([last, backward[:, 0]], -1)


def _select(table: Tensor, rows: Tensor) -> Tensor:
    """table[rows], by the operation whose gradient is fastest on a CPU."""
    return table.index_select(0, rows.flatten()).view(*rows.shape, -1)
