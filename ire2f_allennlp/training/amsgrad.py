"""Dozat and Manning's switch from Adam to AMSGrad."""

from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.training import GradientDescentTrainer, TrainerCallback
from overrides import overrides


@TrainerCallback.register("switch_to_amsgrad")
class SwitchToAmsgrad(TrainerCallback):
    """Switches for good, once the dev score has not risen for `patience_steps` steps."""

    def __init__(self, serialization_dir: str, patience_steps: int) -> None:
        super().__init__(serialization_dir)
        self.patience_steps = patience_steps

    @overrides(check_signature=False)
    def on_start(self, trainer: GradientDescentTrainer, **kwargs: Any) -> None:
        if "amsgrad" not in trainer.optimizer.defaults:
            raise ConfigurationError("switch_to_amsgrad needs an Adam optimizer")

    @overrides(check_signature=False)
    def on_epoch(
        self, trainer: GradientDescentTrainer, metrics: dict[str, Any], epoch: int, **kwargs: Any
    ) -> None:
        # Both counts survive a recovery.
        misses = trainer._metric_tracker._epochs_with_no_improvement
        epochs = misses * getattr(trainer, "validate_every", 1)
        if epochs * trainer._total_batches_completed / (epoch + 1) >= self.patience_steps:
            for group in trainer.optimizer.param_groups:
                group["amsgrad"] = True
            for state in filter(None, trainer.optimizer.state.values()):
                if "max_exp_avg_sq" not in state:
                    state["max_exp_avg_sq"] = state["exp_avg_sq"].clone()
