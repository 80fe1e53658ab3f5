"""Turning a model's own probabilities into the rates at which its edges are right."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from allennlp.atomic import replacing
from allennlp.common.archive_guard import ASSETS_NAME
from torch import Tensor
from torch.nn import functional

_EPSILON = 1e-6


class Calibration(NamedTuple):
    """Platt scaling: a line on the log-odds. It keeps the order of edges."""

    slope: float = 1.0
    shift: float = 0.0

    def __call__(self, probabilities: Tensor) -> Tensor:
        if self == Calibration():
            return probabilities
        return (self.slope * probabilities.logit(_EPSILON) + self.shift).sigmoid()

    @classmethod
    def fit(cls, probabilities: Sequence[float], right: Sequence[bool]) -> Calibration:
        log_odds = torch.tensor(probabilities, dtype=torch.float64).logit(_EPSILON)
        targets = torch.tensor(right, dtype=torch.float64)
        change = torch.zeros(2, dtype=torch.float64, requires_grad=True)  # log slope, and shift
        optimizer = torch.optim.LBFGS([change], max_iter=100, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimizer.zero_grad()
            scores = change[0].exp() * log_odds + change[1]
            total = functional.binary_cross_entropy_with_logits(scores, targets, reduction="sum")
            # The prior holds a dev set that is small, or has no error, near no change.
            (mean := (total + change.square().sum()) / max(len(targets), 1)).backward()
            return mean

        optimizer.step(loss)
        return cls(change[0].exp().item(), change[1].item())

    def save(self, folder: str) -> None:
        _path(folder).parent.mkdir(exist_ok=True)
        with replacing(_path(folder)) as file:
            file.write(json.dumps(self._asdict()).encode())

    @classmethod
    def load(cls, folder: str) -> Calibration:
        if not _path(folder).exists():
            return cls()
        loaded = cls(**json.loads(_path(folder).read_bytes()))
        if not all(map(math.isfinite, loaded)):
            raise ValueError("its calibration is not finite")
        return loaded


def _path(folder: str) -> Path:
    return Path(folder, ASSETS_NAME, "calibration.json")
