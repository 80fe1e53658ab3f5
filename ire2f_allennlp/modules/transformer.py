"""Word vectors from any Hugging Face encoder."""

from typing import Self

import numpy as np
import torch
from allennlp.common.archive_guard import asset_folder
from allennlp.common.checks import ConfigurationError
from allennlp.modules import TokenEmbedder
from overrides import overrides
from torch import Tensor, nn

from ire2f_allennlp.data.batching import group_by_length
from ire2f_allennlp.data.indexers import Text, length_mask, pad
from ire2f_allennlp.data.pieces import Window, Windows
from ire2f_allennlp.modules.dropout import Dropout
from ire2f_allennlp.modules.feature_store import FeatureStore
from ire2f_allennlp.modules.hugging_face import load_encoder
from ire2f_allennlp.modules.pretrained import PretrainedEmbedder

# Pieces at a time, and how many may be padding. Sentences of as many words differ much in pieces.
_CPU_GROUPS, _GPU_GROUPS = (2000, 100), (16_000, None)


@TokenEmbedder.register("transformer")
class Transformer(PretrainedEmbedder):
    """Pools each word's pieces, and takes a learnt mix of `layers`, of which 0 is the embeddings.

    Fine-tuning leaves the table of pieces as it is, unless `tune_pieces`: it is most of a
    multilingual encoder's weights, and a treebank has few of its rows. It hides the share
    `mask_rate` of the pieces. With `cache`, the trainer runs a `frozen` encoder once for a corpus.
    """

    def __init__(
        self,
        model_name: str,
        serialization_dir: str,
        frozen: bool = False,
        layers: list[int] | None = None,
        pooling: str = "mean",
        projection_dim: int | None = None,
        max_length: int = 512,
        tune_pieces: bool = False,
        mask_rate: float = 0.0,
        cache: bool = True,
        from_archive: bool = False,
    ) -> None:
        folder = asset_folder(serialization_dir, model_name)
        tokenizer, encoder = load_encoder(model_name, folder, from_archive)
        config = encoder.config
        super().__init__(config.hidden_size, projection_dim)
        self.encoder = encoder.requires_grad_(not frozen)
        encoder.get_input_embeddings().requires_grad_(tune_pieces and not frozen)
        self.frozen = frozen
        self.wants_store = frozen and cache
        self.store: FeatureStore | None = None
        self.layers = layers or [-1]
        depth = config.num_hidden_layers
        if not all(-depth - 1 <= layer <= depth for layer in self.layers):
            raise ConfigurationError(f"{model_name} has layers 0 to {depth}, not {self.layers}")
        self.mix = nn.Parameter(torch.zeros(len(self.layers)), len(self.layers) > 1)
        # RoBERTa and its kin count positions from 2. XLNet has -1, for no limit.
        positions = getattr(config, "max_position_embeddings", 0) - 2
        limits = max_length, tokenizer.model_max_length, positions
        self.windows = Windows(tokenizer, min(limit for limit in limits if limit > 0), pooling)
        self.padding = tokenizer.pad_token_id or 0
        self.masking = Dropout(0 if frozen else mask_rate)
        self.mask_piece = tokenizer.mask_token_id or self.windows.unknown[0]
        self.train()

    @overrides
    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.encoder.train(mode and not self.frozen)
        return self

    @overrides
    def embed(self, text: Text) -> Tensor:
        if self.store is not None and all(words in self.store for words in text.sentences):
            features = self.store.read(text.sentences).to(self.mix.device)
        else:
            features = self.features(text)
        return (features * self.mix.softmax(0).to(features.dtype)[:, None]).sum(1)

    def features(self, text: Text) -> Tensor:
        """[all the words, layers, width]."""
        windows = self.windows.of(text.sentences)
        lengths = [len(window.ids) for window in windows]
        order = sorted(range(len(windows)), key=lengths.__getitem__)
        budget, padding = _CPU_GROUPS if self.mix.is_cpu else _GPU_GROUPS
        groups = group_by_length(order, lengths, budget, None, padding)
        parts = [self._weighted_pieces([windows[index] for index in group]) for group in groups]
        pieces, words = (torch.cat(part) for part in zip(*parts, strict=True))
        sums = pieces.new_zeros(sum(map(len, text.sentences)), *pieces.shape[1:])
        return sums.index_add(0, words, pieces)

    def _weighted_pieces(self, windows: list[Window]) -> tuple[Tensor, Tensor]:
        """[pieces that count, layers, width], and the word of each."""
        real = length_mask([len(window.ids) for window in windows])
        ids, words, weights = map(np.concatenate, zip(*windows, strict=True))
        counted = np.flatnonzero(weights)
        arrays = real, np.flatnonzero(real)[counted], words[counted], weights[counted]
        device = self.mix.device
        mask, rows, owners, shares = (torch.from_numpy(array).to(device) for array in arrays)
        inputs = pad(ids, real, self.padding).to(device)
        if self.training and self.masking.threshold:
            inputs.view(-1)[rows[self.masking.draw_kept(rows) == 0]] = self.mask_piece
        states = self.encoder(
            input_ids=inputs,
            attention_mask=mask.long(),
            output_hidden_states=True,
        ).hidden_states
        chosen = [states[layer].flatten(0, 1).index_select(0, rows) for layer in self.layers]
        pieces = torch.stack(chosen, 1)
        return pieces * shares.to(pieces.dtype)[:, None, None], owners
