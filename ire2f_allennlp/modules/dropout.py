"""Dropout that is cheap on a CPU, and repeatable when batches train side by side."""

from contextvars import ContextVar

import torch
from torch import Tensor, nn

# Threads that shared torch's generator would draw from it in no fixed order.
thread_generator: ContextVar[torch.Generator | None] = ContextVar("generator", default=None)

_LEVELS = 256


class Dropout(nn.Module):
    """Dropout from one random byte a value. On a CPU, torch's own costs five times as much.

    The rate is rounded to a multiple of 1/256.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.threshold = min(round(rate * _LEVELS), _LEVELS - 1)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.threshold:
            return values
        scale = _LEVELS / (_LEVELS - self.threshold)
        return values * self.draw_kept(values).to(values.dtype).mul_(scale)

    def draw_kept(self, like: Tensor) -> Tensor:
        """Bytes of `like`'s shape: 0 to drop a value and 1 to keep it."""
        bits = like.new_empty(like.numel() // 8 + 1, dtype=torch.int64)
        bits.random_(-(2**63), None, generator=thread_generator.get())
        draws = bits.view(torch.uint8)[: like.numel()].view(like.shape)
        # draws >= threshold, by byte arithmetic, which is faster than a comparison
        return draws.clamp_(self.threshold - 1, self.threshold).sub_(self.threshold - 1)
