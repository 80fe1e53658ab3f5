"""A linear layer that shows the CPU's matrix library few distinct shapes."""

import torch
from torch import Tensor, nn

_SMALL = 100_000  # weights; in a larger layer the spare rows cost more than a new kernel


class Linear(nn.Linear):
    """oneDNN compiles a kernel for each new shape, which takes longer than a small product.

    Rounding the rows up to one of eight sizes in each octave lets batches share their kernels.
    """

    def forward(self, input: Tensor) -> Tensor:
        rows = input.flatten(0, -2)
        count = len(rows)
        spare = -count % (1 << max(count.bit_length() - 4, 0))
        if not (spare and input.is_cpu and self.weight.numel() < _SMALL):
            return super().forward(input)
        rows = torch.cat([rows, rows.new_zeros(spare, self.in_features)])
        return super().forward(rows)[:count].view(*input.shape[:-1], self.out_features)

    def zeroed(self) -> "Linear":
        for parameter in self.parameters():
            nn.init.zeros_(parameter)
        return self
