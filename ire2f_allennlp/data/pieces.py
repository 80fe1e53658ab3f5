"""Words as a pretrained encoder's pieces, cut into windows that it can read."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from allennlp.common.checks import ConfigurationError

from ire2f_allennlp.data.indexers import ends_of

POOLINGS = ("mean", "first", "last")
_MAX_PIECES = 16  # of one word; a longer one keeps its two ends
_MAX_CHARACTERS = 1000  # likewise, before a tokenizer spends time on it
_PROBE = " a"


class Window(NamedTuple):
    """Three [pieces] arrays, special pieces included."""

    ids: np.ndarray
    words: np.ndarray  # each piece's word, counted through the whole batch
    weights: np.ndarray  # its share in that word's vector, or zero if another window gives it


class Windows:
    """A sentence of more than `max_length` pieces is read in windows that overlap by half. Each
    piece then takes its vector from the window in which it is nearest to the middle."""

    def __init__(self, tokenizer: Any, max_length: int, pooling: str) -> None:
        if pooling not in POOLINGS:
            raise ConfigurationError(f"pooling must be one of {POOLINGS}, not {pooling!r}")
        self.tokenizer = tokenizer
        self.pooling = pooling
        self.unknown = [tokenizer.unk_token_id or 0]
        framed = tokenizer(_PROBE)["input_ids"]
        (bare,) = self._tokenize([_PROBE])
        start = next(i for i in range(len(framed)) if framed[i : i + len(bare)] == bare)
        self.before = np.array(framed[:start], np.int64)
        self.after = np.array(framed[start + len(bare) :], np.int64)
        self.room = max_length - len(self.before) - len(self.after)
        if self.room < 2:
            raise ConfigurationError(f"a max_length of {max_length} leaves no room for words")

    def of(self, sentences: Sequence[Sequence[str]]) -> list[Window]:
        words = list(chain.from_iterable(sentences))
        distinct = list(dict.fromkeys(words))
        # With its space, a word gets the pieces that it has in running text.
        texts = [" " + ends_of(word, _MAX_CHARACTERS) for word in distinct]
        pieces_of = dict(zip(distinct, self._tokenize(texts), strict=True))
        pieces = [ends_of(pieces_of[word], _MAX_PIECES) or self.unknown for word in words]
        counts = np.array(list(map(len, pieces)))
        ends = counts.cumsum()
        ids = np.fromiter(chain.from_iterable(pieces), np.int64)
        owners = np.arange(len(words)).repeat(counts)
        weights = 1 / counts[owners].astype(np.float32)
        if self.pooling != "mean":
            weights[:] = 0
            weights[ends - counts if self.pooling == "first" else ends - 1] = 1
        bounds = [0, *ends[np.cumsum(list(map(len, sentences))) - 1].tolist()]
        windows = []
        for read, kept in chain.from_iterable(self._cut(*span) for span in pairwise(bounds)):
            framed = np.concatenate([self.before, ids[read], self.after])
            window = Window(framed, np.zeros_like(framed), np.zeros(len(framed), np.float32))
            shift = len(self.before) - read.start
            place = slice(kept.start + shift, kept.stop + shift)
            window.words[place], window.weights[place] = owners[kept], weights[kept]
            windows.append(window)
        return windows

    def _tokenize(self, texts: list[str]) -> list[list[int]]:
        # A word such as "[SEP]" is text like any other.
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return self.tokenizer(texts, **options)["input_ids"]

    def _cut(self, start: int, end: int) -> Iterator[tuple[slice, slice]]:
        """The pieces that each window reads, and those that it gives the vectors of."""
        last = max(start, end - self.room)
        starts = [*range(start, last, self.room // 2), last]
        borders = [start, *((a + b + self.room) // 2 for a, b in pairwise(starts)), end]
        for first, kept in zip(starts, pairwise(borders), strict=True):
            yield slice(first, min(first + self.room, end)), slice(*kept)
