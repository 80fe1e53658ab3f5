"""One progress bar for a whole training run, and one line for each validation."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

from tqdm import tqdm


class TrainingProgress:
    def __init__(self, epochs: int, steps: int, shown: bool) -> None:
        self.epochs = epochs
        self.shown = shown
        self.bar = tqdm(total=steps, desc="training", unit="step", disable=None if shown else True)

    def report(self, epoch: int, metrics: dict[str, Any]) -> None:
        parts = [f"epoch {epoch + 1}/{self.epochs}", metrics["training_duration"].partition(".")[0]]
        parts.append(f"loss {metrics['training_loss']:.3f}")
        scores = [
            f"dev {name.removeprefix('validation_')} {100 * value:.2f}"
            for name, value in metrics.items()
            if name.startswith("validation_") and not name.endswith("loss")
        ]
        if self.shown:
            self.bar.write("  ".join(parts + scores[:3]), file=sys.stderr)


class EpochBatches:
    """What the stock trainer takes for an epoch's own bar. It advances the run's bar, if given."""

    def __init__(self, batches: Iterable[Any], bar: tqdm | None) -> None:
        self.batches = batches
        self.bar = bar

    def __iter__(self) -> Iterator[Any]:
        for batch in self.batches:
            yield batch
            if self.bar is not None:
                self.bar.update()

    def set_description(self, description: str, refresh: bool) -> None:
        if self.bar is not None:
            self.bar.set_postfix_str(description.removesuffix(" ||"), refresh)
