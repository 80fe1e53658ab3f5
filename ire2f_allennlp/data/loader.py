"""A data loader that batches by length and by a budget of words."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import cycle, islice
from typing import Any

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader, DatasetReader, Instance, Vocabulary
from allennlp.nn.util import move_to_device
from overrides import overrides

from ire2f_allennlp.data.batching import group_by_length
from ire2f_allennlp.data.field import FIELD_NAME, sentence_of
from ire2f_allennlp.data.readers import SentenceReader
from ire2f_allennlp.sentence import Sentence


def corpus_scale(words: int) -> float:
    """By which the default batch grows and the default epochs shrink; 1 for English-EWT."""
    return (words / 200_000) ** 0.4


@DataLoader.register("by_length")
class LengthLoader(DataLoader):
    """Batches of at most `batch_words` padded words and `batch_size` sentences.

    By default `batch_words` grows with the corpus, so that a small one still gets many steps.
    `batch_scale` multiplies that default.
    """

    def __init__(
        self,
        reader: DatasetReader,
        data_path: str,
        shuffle: bool = False,
        batch_words: int | None = None,
        batch_size: int | None = None,
        batch_scale: float = 1.0,
    ) -> None:
        if not isinstance(reader, SentenceReader):
            raise ConfigurationError("the by_length loader needs one of this package's readers")
        if batch_scale <= 0:
            raise ConfigurationError(f"batch_scale must be above 0, not {batch_scale}")
        self.reader = reader
        self.data_path = data_path
        self.shuffle = shuffle
        self.batch_words = batch_words
        self.batch_size = batch_size
        self.batch_scale = batch_scale
        self.enlargement = 1  # of both limits
        self.rank, self.processes = 0, 1  # among which its batches are shared
        self._device = torch.device("cpu")
        self._random = np.random.default_rng(torch.initial_seed())

    @cached_property
    def _instances(self) -> list[Instance]:
        return list(self.reader.read_whole(self.data_path))

    @cached_property
    def sentences(self) -> list[Sentence]:
        return list(map(sentence_of, self._instances))

    @cached_property
    def lengths(self) -> list[int]:
        return [len(sentence.words) for sentence in self.sentences]

    @overrides
    def iter_instances(self) -> Iterator[Instance]:
        # Training data is read once and kept. Other data streams, for evaluation at any size.
        if self.shuffle or "_instances" in vars(self):
            return iter(self._instances)
        return self.reader.read_whole(self.data_path)

    @overrides
    def index_with(self, vocab: Vocabulary) -> None:
        self._vocab = vocab

    @overrides
    def set_target_device(self, device: torch.device) -> None:
        self._device = device

    def __len__(self) -> int:
        return math.ceil(len(self._group(np.arange(len(self.lengths)))) / self.processes)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        count = len(self.lengths)
        # Only the order among equal lengths changes, so every epoch has as many batches.
        batches = self._group(self._random.permutation(count) if self.shuffle else np.arange(count))
        if self.shuffle:
            self._random.shuffle(batches)
        # Processes must take as many steps, so the first batches may come again at the end.
        end = len(batches) + -len(batches) % self.processes
        for indices in islice(cycle(batches), self.rank, end, self.processes):
            sentences = [self.sentences[index] for index in indices]
            batch = self.reader.builder.build(sentences, self._vocab, gold=True)
            yield {FIELD_NAME: move_to_device(batch, self._device)}

    def _group(self, indices: np.ndarray) -> list[list[int]]:
        order = sorted(indices.tolist(), key=self.lengths.__getitem__)
        usual = 1000 * corpus_scale(sum(self.lengths))
        budget = self.batch_words or round(self.batch_scale * usual)
        sentences = self.batch_size and self.batch_size * self.enlargement
        return group_by_length(order, self.lengths, budget * self.enlargement, sentences)
