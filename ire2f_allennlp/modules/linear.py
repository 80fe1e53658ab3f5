"""A linear layer that shows the CPU's matrix library few distinct shapes."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

_SMALL = 100_000  # weights; in a larger layer the spare rows cost more than a new kernel


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return in_common_shapes(super().forward, input, self.out_features, self.in_features)

    def zeroed(self) -> Linear:
        for parameter in self.parameters():
            nn.init.zeros_(parameter)
        return self


def in_common_shapes(
    product: Callable[[Tensor], Tensor], input: Tensor, outputs: int, inputs: int
) -> Tensor:
    """oneDNN compiles a kernel for each new shape, which takes longer than a small product.

    Rounding the rows up to one of four sizes in each octave lets batches share their kernels.
    """
    count = input.numel() // inputs
    spare = -count % (1 << max(count.bit_length() - 3, 0))
    if not (spare and count > 64 and input.is_cpu and outputs * inputs < _SMALL):
        return product(input)
    rows = torch.cat([input.reshape(count, inputs), input.new_zeros(spare, inputs)])
    return product(rows)[:count].view(*input.shape[:-1], outputs)
