"""What training notices about its data, before the first step."""

import logging
from typing import Any

from allennlp.data import DataLoader
from allennlp.errors import UserError
from allennlp.training import TrainerCallback
from overrides import overrides

from ire2f_allennlp.data.field import sentence_of
from ire2f_allennlp.data.loader import LengthLoader
from ire2f_allennlp.formats.files import file_digest, is_regular_file, paths_of
from ire2f_allennlp.models.biaf import Biaf

logger = logging.getLogger(__name__)


def check_corpus(loader: DataLoader, model: Biaf) -> None:
    """Refuse what the model cannot take, and report the trees that have several roots."""
    sentences = list(map(sentence_of, loader.iter_instances()))
    model.structure.check(sentences)
    if isinstance(loader, LengthLoader):
        loader.reader.builder.check(sentences)
    if model.structure.one_head:
        odd = [s for s in sentences if sum(edge.head == 0 for edge in s.edges) > 1]
        if odd:
            cause = f"several roots, as in {len(odd)} sentence(s) of this file"
            logger.warning(odd[0].error(f"{cause}. They are kept, though every parse has one root"))


class SameFiles(TrainerCallback):
    """Refuses to recover a run whose data has changed, since its vocabulary would not fit."""

    def __init__(self, serialization_dir: str, loaders: list[DataLoader]) -> None:
        super().__init__(serialization_dir)
        given = (loader.data_path for loader in loaders if hasattr(loader, "data_path"))
        paths = [path for several in given for path in paths_of(several)]
        self.paths = list(filter(is_regular_file, paths))
        self.digests = list(map(file_digest, self.paths))

    @overrides
    def state_dict(self) -> dict[str, Any]:
        return {"digests": self.digests}

    @overrides
    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        for path, now, before in zip(self.paths, self.digests, state_dict["digests"], strict=False):
            if now != before:
                raise UserError(f"{path} has changed since the checkpoint; train with --force")
