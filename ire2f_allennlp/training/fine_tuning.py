"""Starting from a trained model, whose vocabulary grows to take the new data."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Instance, Vocabulary
from allennlp.nn.initializers import Initializer

from ire2f_allennlp.data.vocabulary import Counts
from ire2f_allennlp.inference import archives
from ire2f_allennlp.modules.senses import SenseTagger


@Vocabulary.register("parent", constructor="extending")
class ParentVocabulary(Vocabulary):
    @classmethod
    def extending(
        cls, instances: Iterable[Instance], archive: str, min_count: dict[str, int] | None = None
    ) -> Vocabulary:
        """New words and labels come after the parent's, which so keep their rows of weights."""
        vocab = archives.load(archive).model.vocab
        counts: Counts = defaultdict(lambda: defaultdict(int))
        for instance in instances:
            instance.count_vocab_items(counts)
        vocab._extend(counts, min_count or {})
        return vocab


@Initializer.register("parent")
class ParentWeights(Initializer):
    """Copies each of the parent's weights. Rows for what is new stay as they began."""

    def __init__(self, archive: str) -> None:
        parent = archives.load(archive).model
        self.weights = parent.state_dict()
        for name, module in parent.named_modules():
            if isinstance(module, SenseTagger):
                # Its rows for suffixes follow those for edits, and move when new edits come.
                for key in (f"{name}.output.weight", f"{name}.output.bias"):
                    self.weights[key] = self.weights[key][: module.sizes[0]]

    def __call__(self, tensor: torch.Tensor, parameter_name: str = "", **kwargs: Any) -> None:
        if (old := self.weights.get(parameter_name)) is None:
            return
        growth = [new - size for new, size in zip(tensor.shape, old.shape, strict=True)]
        if min(growth, default=0) < 0 or sum(map(bool, growth)) > 1:
            shapes = f"{list(tensor.shape)}, but {list(old.shape)} in the parent"
            raise ConfigurationError(f"{parameter_name} is {shapes}; use the parent's sizes")
        tensor.detach()[tuple(map(slice, old.shape))] = old
