"""Running the batches of one training step side by side on a CPU.

The parser's products are too small to split well, so a thread for each batch is far faster than
all threads on one batch after another.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextvars import copy_context
from typing import Any, cast

import numpy as np
import torch
from allennlp.data import DataLoader, TensorDict
from more_itertools import chunked
from overrides import overrides
from torch import Tensor

from ire2f_allennlp.data.batch import Batch
from ire2f_allennlp.data.field import FIELD_NAME
from ire2f_allennlp.modules.dropout import thread_generator

_Result = tuple[Tensor, Sequence[Tensor | None]]  # a loss and its gradients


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
    def set_target_device(self, device: torch.device) -> None:
        self.loader.set_target_device(device)


class Steps:
    """A step's random numbers depend on the seed and its number alone, so any run repeats them."""

    def __init__(self, seed: int, pool: Executor, cores: int) -> None:
        self.seed = seed
        self.pool: Executor | None = pool
        self.cores = cores
        self.step = -1

    def start(self, step: int) -> None:
        if step != self.step:
            self.step = step
            seed = hash((self.seed, step))
            # torch.manual_seed would take milliseconds, noting a traceback for each unused backend.
            torch.default_generator.manual_seed(seed)
            if torch.cuda.is_initialized():
                torch.cuda.manual_seed_all(seed)

    def set_mean_gradient(
        self,
        loss_of: Callable[[TensorDict], Tensor],
        batches: Sequence[TensorDict],
        parameters: Sequence[Tensor],
    ) -> Tensor:
        """Give `parameters` the gradient of the batches' mean loss, and return that loss."""

        def run(batch: TensorDict, seed: np.uint64) -> _Result:
            context = copy_context()
            context.run(thread_generator.set, torch.Generator().manual_seed(int(seed)))
            loss = context.run(loss_of, batch) / len(batches)
            return loss.detach(), torch.autograd.grad(loss, parameters, allow_unused=True)

        seeds = np.random.SeedSequence((self.seed, self.step)).generate_state(
            len(batches), "uint64"
        )
        losses, gradients = zip(*self._run_each(run, batches, seeds), strict=True)
        for parameter, *parts in zip(parameters, *gradients, strict=True):
            # Parts may share memory, as an LSTM's two biases do, so they are not added in place.
            present = [part for part in parts if part is not None]
            if present:
                total = sum(present[1:], present[0]) if present[1:] else present[0].clone()
                parameter.grad = total if total.is_sparse else total.contiguous()
        return torch.stack(losses).sum()

    def _run_each(self, run: Callable[..., _Result], *arguments: Iterable[Any]) -> list[_Result]:
        if self.pool is not None:
            before = torch.get_rng_state()
            results = list(self.pool.map(run, *arguments))
            if torch.equal(before, torch.get_rng_state()):
                return results
            # Some module draws from torch's one generator, which threads would do in no fixed
            # order. So this step and all later ones take their batches in turn.
            self.pool = None
            torch.set_num_threads(self.cores)
            torch.set_rng_state(before)
        return list(map(run, *arguments, strict=True))
