"""Indexers that turn a whole batch into arrays at once, with no object for each word."""

import unicodedata
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
import torch
from allennlp.data import TokenIndexer, Vocabulary
from overrides import overrides
from torch import Tensor

from ire2f_allennlp.data.vocabulary import UNKNOWN, Counts, count, escape, look_up
from ire2f_allennlp.sentence import BLANK, Sentence


def pad(values: np.ndarray, mask: np.ndarray, fill: int = 0) -> Tensor:
    """Spread `values` over the true cells of `mask`, row by row."""
    padded = np.full(mask.shape, fill, np.int64)
    padded[mask] = values
    return torch.from_numpy(padded)


def ends_of[Parts: (str, list[int])](parts: Parts, limit: int) -> Parts:
    """At most `limit` of a word's parts, from its two ends."""
    return parts if len(parts) <= limit else parts[: limit // 2] + parts[limit // 2 - limit :]


def length_mask(lengths: Sequence[int]) -> np.ndarray:
    return np.arange(max(lengths)) < np.array(lengths)[:, None]


class SentenceIndexer(TokenIndexer):
    """The base of indexers that read one column of whole sentences."""

    column = "form"

    @abstractmethod
    def count_sentence(self, sentence: Sentence, counts: Counts) -> None: ...

    @abstractmethod
    def index_batch(
        self, sentences: Sequence[Sentence], mask: np.ndarray, vocab: Vocabulary
    ) -> dict[str, Any]:
        """The arguments of the matching embedder. `mask` is [batch, words]."""

    def check(self, sentences: Sequence[Sentence]) -> None:
        """Raise an InputError for a sentence that cannot be indexed."""

    def values(self, sentences: Sequence[Sentence], lowercase: bool = False) -> list[str]:
        """The column of all the sentences, in one list, with accents composed."""
        text = "\n".join(chain.from_iterable(s.column(self.column) for s in sentences))
        return unicodedata.normalize("NFC", text.lower() if lowercase else text).split("\n")


@TokenIndexer.register("column")
class ColumnIndexer(SentenceIndexer):
    """One id for each word's value in a column: "form", "lemma", "upos", "xpos" or "feats".

    Where the column is `required`, a sentence that leaves it blank is refused, since a model
    would parse it badly without a sign.
    """

    def __init__(
        self, namespace: str, column: str = "form", lowercase: bool = False, required: bool = True
    ) -> None:
        super().__init__()
        self.namespace = namespace
        self.column = column
        self.lowercase = lowercase
        self.required = required and column != "form"

    @overrides
    def count_sentence(self, sentence: Sentence, counts: Counts) -> None:
        self.check([sentence])
        count(counts, self.namespace, self.values([sentence], self.lowercase))

    @overrides
    def index_batch(
        self, sentences: Sequence[Sentence], mask: np.ndarray, vocab: Vocabulary
    ) -> dict[str, Tensor]:
        self.check(sentences)
        keys = escape(self.values(sentences, self.lowercase))
        return {"tokens": pad(look_up(vocab, self.namespace, keys, UNKNOWN), mask)}

    @overrides
    def check(self, sentences: Sequence[Sentence]) -> None:
        for sentence in sentences if self.required else ():
            if set(sentence.column(self.column)) == {BLANK} != set(sentence.words):
                cause = f"the model reads {self.column}, which this sentence leaves blank"
                raise sentence.error(cause)


@TokenIndexer.register("spelling")
class SpellingIndexer(SentenceIndexer):
    """The characters of each distinct word in the batch.

    A word of more than `max_characters` keeps its two ends, where the affixes are.
    """

    def __init__(self, namespace: str = "characters", max_characters: int = 20) -> None:
        super().__init__()
        self.namespace = namespace
        self.max_characters = max_characters

    @overrides
    def count_sentence(self, sentence: Sentence, counts: Counts) -> None:
        count(counts, self.namespace, "".join(self.values([sentence])))

    @overrides
    def index_batch(
        self, sentences: Sequence[Sentence], mask: np.ndarray, vocab: Vocabulary
    ) -> dict[str, Tensor]:
        rows: dict[str, int] = {}
        row_of_word = [rows.setdefault(word, len(rows)) for word in self.values(sentences)]
        limit = self.max_characters
        spellings = [word if len(word) <= limit else ends_of(word, limit) for word in rows]
        ids = look_up(vocab, self.namespace, "".join(spellings), UNKNOWN)
        return {
            # [distinct words, characters]
            "spellings": pad(ids, length_mask(list(map(len, spellings)))),
            # [batch, words]
            "rows": pad(np.array(row_of_word), mask),
        }


@dataclass(frozen=True)
class Text:
    """A batch's words as they are, for an embedder that has its own vocabulary."""

    sentences: list[tuple[str, ...]]


@TokenIndexer.register("text")
class TextIndexer(SentenceIndexer):
    """The words themselves, for the embedders `transformer` and `word_vectors`."""

    @overrides
    def count_sentence(self, sentence: Sentence, counts: Counts) -> None:
        pass

    @overrides
    def index_batch(
        self, sentences: Sequence[Sentence], mask: np.ndarray, vocab: Vocabulary
    ) -> dict[str, Any]:
        return {"text": self.text(sentences), "real": torch.from_numpy(mask)}

    def text(self, sentences: Sequence[Sentence]) -> Text:
        words = iter(self.values(sentences))
        return Text([tuple(islice(words, len(sentence.words))) for sentence in sentences])
