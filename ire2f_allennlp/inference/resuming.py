"""The record beside OUT.partial, from which a stopped parse goes on."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from allennlp.atomic import replacing
from allennlp.errors import UserError

from ire2f_allennlp.formats.files import FilePath, file_digest
from ire2f_allennlp.formats.output import record_path
from ire2f_allennlp.inference.parser import Parser

_START_AGAIN = "leave out --resume to start again"


class Bookmark:
    """How many sentences and bytes of `partial` are final, and what they were made from."""

    def __init__(
        self, partial: Path, parser: Parser, inputs: Sequence[FilePath], choices: dict[str, object]
    ) -> None:
        self.partial = partial
        self.path = record_path(partial)
        self.parser = parser
        self.inputs = inputs
        self.choices = choices

    @cached_property
    def _origin(self) -> dict[str, object]:
        """Worked out when first needed, so that a bad or a short input is not read twice."""
        parser = self.parser
        return {
            "input": list(map(file_digest, self.inputs)),
            "precision": str(parser.dtype),
            "model": _digest(parser.model),
            "refinement": list(parser.refinement),
            "device": parser.device.type,
            "batch size": parser.batch_size,
            "calibration": list(parser.model.calibration),
            "language": parser.splitter.language,
            **self.choices,
        }

    def save(self, sentences: int, size: int) -> None:
        with replacing(self.path) as file:
            file.write(json.dumps({"sentences": sentences, "bytes": size, **self._origin}).encode())

    def load(self) -> tuple[int, int]:
        """The sentences and bytes to keep, which are none if no window was finished."""
        if not (self.path.exists() and self.partial.exists()):
            return 0, 0
        try:
            record = json.loads(self.path.read_bytes())
            sentences, size = int(record["sentences"]), int(record["bytes"])
        except ValueError, KeyError, TypeError:
            raise UserError(f"{self.path} is damaged; {_START_AGAIN}") from None
        for name, value in self._origin.items():
            if record.get(name) != value:
                raise UserError(f"the {name} has changed since {self.partial}; {_START_AGAIN}")
        if self.partial.stat().st_size < size:
            raise UserError(f"{self.partial} has been cut short; {_START_AGAIN}")
        return sentences, size


def _digest(model: torch.nn.Module) -> str:
    """Of the weights, and of settings such as a refiner's iterations."""
    digest = hashlib.sha256()
    for tensor in model.state_dict().values():
        digest.update(tensor.cpu().flatten().view(torch.uint8).numpy().data)
    for module in model.modules():
        for name, value in vars(module).items():
            if isinstance(value, np.ndarray) and value.dtype != object:
                digest.update(value.data)
            elif isinstance(value, int | float | str) and not name.startswith("_"):
                digest.update(ascii((name, value)).encode())
    return digest.hexdigest()
