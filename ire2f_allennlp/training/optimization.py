"""The optimizer and the learning-rate schedule of the shipped configs."""

from typing import Any

import torch
from allennlp.training.learning_rate_schedulers import LearningRateScheduler, LinearWithWarmup
from allennlp.training.optimizers import Optimizer, make_parameter_groups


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
