"""Running the batches of one training step side by side on a CPU.

The parser's products are too small to split well, so a thread for each batch is far faster than
all threads on one batch after another.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from typing import Any, cast

import numpy as np
import torch
from allennlp.data import DataLoader, Instance, TensorDict
from more_itertools import chunked
from overrides import overrides
from torch import Tensor

from ire2f_allennlp.data.batch import Batch
from ire2f_allennlp.data.field import FIELD_NAME
from ire2f_allennlp.modules.dropout import thread_generator


class StepLoader(DataLoader):
    """Yields the batches of a step together, as {"batches": [...]}."""

    def __init__(self, loader: DataLoader, batches: int) -> None:
        self.loader = loader
        self.batches = batches

    def __len__(self) -> int:
        return math.ceil(len(self.loader) / self.batches)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for several_steps in chunked(self.loader, 16 * self.batches):
            # A step lasts as long as its largest batch, so put batches of like size together.
            several_steps.sort(key=lambda batch: -cast(Batch, batch[FIELD_NAME]).mask.numel())
            yield from ({"batches": batches} for batches in chunked(several_steps, self.batches))

    @overrides
    def iter_instances(self) -> Iterator[Instance]:
        return self.loader.iter_instances()

    @overrides
    def set_target_device(self, device: torch.device) -> None:
        self.loader.set_target_device(device)


def set_mean_gradient(
    pool: Executor,
    loss_of: Callable[[TensorDict], Tensor],
    batches: Sequence[TensorDict],
    parameters: Sequence[Tensor],
    seed: Sequence[int],
) -> Tensor:
    """Give `parameters` the gradient of the batches' mean loss, and return that loss."""

    def run(batch: TensorDict, batch_seed: np.uint64) -> tuple[Tensor, Sequence[Tensor | None]]:
        thread_generator.set(torch.Generator().manual_seed(int(batch_seed)))
        loss = loss_of(batch) / len(batches)
        return loss.detach(), torch.autograd.grad(loss, parameters, allow_unused=True)

    seeds = np.random.SeedSequence(seed).generate_state(len(batches), np.uint64)
    losses, gradients = zip(*pool.map(run, batches, seeds), strict=True)
    for parameter, *parts in zip(parameters, *gradients, strict=True):
        # The parts may share memory, and an LSTM's two biases do, so they are not added in place.
        present = [part for part in parts if part is not None]
        if present:
            total = sum(present[1:], present[0]) if present[1:] else present[0].clone()
            parameter.grad = total if total.is_sparse else total.contiguous()
    return torch.stack(losses).sum()
