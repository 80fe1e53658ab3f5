"""A frozen encoder's output for a corpus, kept in a file, since it may not fit in memory."""

import os
from collections.abc import Sequence
from typing import IO

import torch
from torch import Tensor

Words = tuple[str, ...]


class FeatureStore:
    """Filled first, and then read by any number of threads."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.offsets: dict[Words, int] = {}

    def __contains__(self, sentence: Words) -> bool:
        return sentence in self.offsets

    def add(self, sentences: Sequence[Words], features: Tensor) -> None:
        """`features` is [all their words, layers, width]."""
        self.word = features[0].clone()
        for sentence, own in zip(sentences, features.split(list(map(len, sentences))), strict=True):
            self.offsets[sentence] = self.file.tell()
            self.file.write(own.contiguous().view(torch.uint8).numpy().data)
        self.file.flush()

    def read(self, sentences: Sequence[Words]) -> Tensor:
        """[all their words, layers, width]."""
        parts = (
            os.pread(self.file.fileno(), len(sentence) * self.word.nbytes, self.offsets[sentence])
            for sentence in sentences
        )
        values = torch.frombuffer(bytearray().join(parts), dtype=self.word.dtype)
        return values.view(-1, *self.word.shape)
