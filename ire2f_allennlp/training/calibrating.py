"""Fitting a trained model's calibration on the dev data."""

from collections.abc import Iterable, Iterator

import torch
from allennlp.data import TensorDict

from ire2f_allennlp.data.field import FIELD_NAME
from ire2f_allennlp.models.biaf import Biaf
from ire2f_allennlp.modules.calibration import Calibration
from ire2f_allennlp.sentence import BLANK, Sentence


def outcomes(gold: Sentence, system: Sentence, one_head: bool) -> Iterator[tuple[float, bool]]:
    """Each predicted edge's probability, and whether it is right, where the gold says."""
    right = {edge[:3] for edge in gold.edges}
    annotated = {edge.dependent for edge in gold.edges if edge.label != BLANK}
    for edge in system.edges:
        if not one_head or edge.dependent in annotated:
            yield edge.probability, edge[:3] in right


def calibrate(model: Biaf, batches: Iterable[TensorDict]) -> Calibration:
    model.eval().calibration = Calibration()
    found: list[tuple[float, bool]] = []
    with torch.no_grad():
        for tensors in batches:
            batch = tensors[FIELD_NAME]
            for gold, (system,) in zip(batch.sentences, model.parse(batch), strict=True):  # type: ignore
                found += outcomes(gold, system, model.structure.one_head)
    return Calibration.fit(*zip(*found, strict=True)) if found else Calibration()
