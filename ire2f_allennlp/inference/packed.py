"""Layers whose weights are laid out once, for oneDNN's kernels on an x86 CPU.

torch's own layers do that again at each call, and in fp32 its linear ones use a slower library.
The operators here are those to which torch's compiler turns frozen layers.
"""

import platform
from abc import abstractmethod

import torch
from torch import Tensor, nn

from ire2f_allennlp.modules.linear import in_common_shapes

_USUAL_WORDS, _USUAL_SENTENCES = 20, 100  # a hint for the layout; any batch works
_LSTM_MODE = 2


class FrozenLinear(nn.Module):
    """Stands in for a linear layer. Some modules look at such a layer's weights, so it has them."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias
        self.shape = layer.out_features, layer.in_features

    def forward(self, input: Tensor) -> Tensor:
        return in_common_shapes(self.product, input, *self.shape)

    @abstractmethod
    def product(self, rows: Tensor) -> Tensor:
        """[..., inputs] to [..., outputs]."""


class PackedLinear(FrozenLinear):
    def __init__(self, layer: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__(layer)
        rows = _USUAL_WORDS * _USUAL_SENTENCES
        self.matrix = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach().to(dtype), rows)
        self.offsets = None if layer.bias is None else layer.bias.detach().to(dtype)

    def product(self, rows: Tensor) -> Tensor:
        multiply = torch.ops.mkldnn._linear_pointwise.default
        return multiply(rows.type(self.matrix.dtype), self.matrix, self.offsets, "none", [], "")


class PackedLstm(nn.Module):
    """Stands in for one layer and one direction of a FusedBiLstm."""

    def __init__(self, lstm: nn.LSTM, dtype: torch.dtype) -> None:
        super().__init__()
        self.width, self.dtype = lstm.hidden_size, dtype
        weights = [weight.detach().to(dtype) for weight in lstm.parameters()]
        shape = [_USUAL_WORDS, _USUAL_SENTENCES, lstm.input_size]
        pack = torch.ops.mkldnn._reorder_mkldnn_rnn_layer_weight
        self.weights = *pack(*weights[:2], self.width, False, True, False, shape), *weights[2:]

    def forward(self, inputs: Tensor) -> tuple[Tensor, ...]:
        """[words, batch, inputs] to [words, batch, width], and then the last states."""
        start = inputs.new_zeros(inputs.size(1), self.width, dtype=self.dtype)
        return torch.ops.aten.mkldnn_rnn_layer.default(
            *(inputs.to(self.dtype).contiguous(), *self.weights, start, start),
            reverse=False,
            batch_sizes=[],
            mode=_LSTM_MODE,
            hidden_size=self.width,
            num_layers=1,
            has_biases=True,
            bidirectional=False,
            batch_first=False,
            train=False,
        )


def can_pack(dtype: torch.dtype) -> bool:
    if platform.machine() not in ("x86_64", "AMD64") or not torch.backends.mkldnn.is_available():
        return False
    return dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported()
