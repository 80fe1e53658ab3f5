"""The optimizer and the learning-rate schedules of the shipped configs."""

from typing import Any

import torch
from allennlp.training.learning_rate_schedulers import LearningRateScheduler, LinearWithWarmup
from allennlp.training.optimizers import Optimizer, make_parameter_groups
from overrides import overrides


@Optimizer.register("fused_adamw")
class FusedAdamW(Optimizer, torch.optim.AdamW):
    """AdamW in one pass over the weights, which is several times faster on a CPU."""

    def __init__(
        self,
        model_parameters: list[tuple[str, torch.nn.Parameter]],
        parameter_groups: list[tuple[list[str], dict[str, Any]]] | None = None,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        groups = make_parameter_groups(model_parameters, parameter_groups)
        super().__init__(groups, lr, betas, eps, weight_decay, fused=True)


@LearningRateScheduler.register("warmup_then_linear")
class WarmupThenLinear(LinearWithWarmup):
    """Rises for the share `warmup` of all steps, then falls to zero.

    Wide biaffine scorers diverge if the rise takes much less than `min_warmup_steps`.
    """

    def __init__(
        self,
        optimizer: torch.optim.Optimizer,
        num_epochs: int,
        num_steps_per_epoch: int,
        warmup: float = 0.05,
        min_warmup_steps: int = 100,
    ) -> None:
        warmup_steps = max(min_warmup_steps, int(warmup * num_epochs * num_steps_per_epoch))
        super().__init__(optimizer, num_epochs, num_steps_per_epoch, warmup_steps)


@LearningRateScheduler.register("decay_by_step")
class DecayByStep(LearningRateScheduler):
    """Falls smoothly by `factor` in every `steps` steps, after rising for `warmup_steps`."""

    def __init__(
        self,
        optimizer: torch.optim.Optimizer,
        factor: float = 1.0,
        steps: int = 1,
        warmup_steps: int = 0,
    ) -> None:
        super().__init__(optimizer)
        self.factor = factor
        self.steps = steps
        self.warmup_steps = warmup_steps
        self.step_batch(0)

    @overrides(check_signature=False)
    def step(self, metric: float | None = None) -> None:
        pass  # epochs do not matter

    @overrides(check_signature=False)
    def step_batch(self, batch_num_total: int | None = None) -> None:
        done = batch_num_total or 0
        scale = min(1, (done + 1) / (self.warmup_steps + 1)) * self.factor ** (done / self.steps)
        for group, rate in zip(self.optimizer.param_groups, self.base_values, strict=True):
            group["lr"] = rate * scale
