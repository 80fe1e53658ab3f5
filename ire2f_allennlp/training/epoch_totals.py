"""An epoch's loss and time, whole even if the run was recovered in the middle of it."""

import time
from typing import Any, NamedTuple

from allennlp.training import TrainerCallback
from overrides import overrides


class _Totals(NamedTuple):
    loss: float = 0.0  # the sum over steps
    seconds: float = 0.0


class EpochTotals(TrainerCallback):
    """The stock trainer forgets the steps before a checkpoint, yet divides by their number."""

    _restored = _earlier = _so_far = _Totals()

    def begin(self, recovered: bool) -> None:
        self._earlier = self._so_far = self._restored if recovered else _Totals()
        self._start = time.perf_counter() - self._earlier.seconds

    def end(self, metrics: dict[str, float], steps: int) -> dict[str, float]:
        """`metrics` have no loss if the checkpoint came after the epoch's last step."""
        self._so_far = _Totals()
        loss = metrics.get("loss", 0.0) + self._earlier.loss / steps
        return metrics | {"loss": loss, "seconds": time.perf_counter() - self._start}

    @overrides(check_signature=False)
    def on_batch(
        self,
        trainer: Any,
        batch_inputs: Any,
        batch_outputs: Any,
        batch_metrics: dict[str, float],
        epoch: int,
        batch_number: int,
        is_training: bool,
        **kwargs: Any,
    ) -> None:
        if is_training:
            loss = self._earlier.loss + batch_metrics["loss"] * batch_number
            self._so_far = _Totals(loss, time.perf_counter() - self._start)

    @overrides
    def state_dict(self) -> dict[str, Any]:
        return self._so_far._asdict()

    @overrides
    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._restored = _Totals(**state_dict)
