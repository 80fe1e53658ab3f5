"""Sentences as tensors."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import TextFieldTensors, Token, TokenIndexer, Vocabulary
from allennlp.data.fields import ListField, TextField
from torch import Tensor

from ire2f_allennlp.data import rolesets
from ire2f_allennlp.data.indexers import SentenceIndexer, length_mask, pad
from ire2f_allennlp.data.vocabulary import (
    EDGE_LABELS,
    NO_TARGET,
    OFF_ROOT,
    ON_ROOT,
    PLACED_LABELS,
    Counts,
    count,
    escape,
    look_up,
    tag_namespace,
)
from ire2f_allennlp.sentence import BLANK, Sentence

# Elsewhere a blank is a tag that nobody has filled in.
_BLANK_IS_A_TAG = ("frame", "predicate")


class Gold(NamedTuple):
    edges: Tensor  # [gold edges, 3]: sentence, dependent, head
    labels: Tensor  # [gold edges]
    tags: dict[str, Tensor]  # [batch, words] each


class Batch(NamedTuple):
    sentences: Sequence[Sentence]
    tokens: TextFieldTensors
    mask: Tensor  # [batch, words]
    gold: Gold | None


class BatchBuilder:
    """Indexes the inputs named by `token_indexers`, and the gold edges and `tags` columns."""

    def __init__(self, token_indexers: Mapping[str, TokenIndexer], tags: Sequence[str]) -> None:
        self.tags = tags
        self._own = {k: v for k, v in token_indexers.items() if isinstance(v, SentenceIndexer)}
        self._stock = {k: v for k, v in token_indexers.items() if k not in self._own}
        for indexer in self._own.values():
            if indexer.column in (*tags, "frame", "sense"):
                raise ConfigurationError(f"{indexer.column} cannot be both an input and a target")

    def count(self, sentence: Sentence, counts: Counts) -> None:
        for indexer in self._own.values():
            indexer.count_sentence(sentence, counts)
        if self._stock:
            self._text_field(sentence).count_vocab_items(counts)
        edges = {pair: label for pair, label in _joined(sentence).items() if label != BLANK}
        count(counts, EDGE_LABELS, edges.values())
        placed = ((OFF_ROOT if head else ON_ROOT) + label for (_, head), label in edges.items())
        count(counts, PLACED_LABELS, placed)
        count(counts, rolesets.ROLESETS, rolesets.entries(sentence))
        for name in self.tags:
            tags = (tag for tag in sentence.column(name) if tag != BLANK or name in _BLANK_IS_A_TAG)
            count(counts, tag_namespace(name), tags)

    def check(self, sentences: Sequence[Sentence]) -> None:
        for indexer in self._own.values():
            indexer.check(sentences)

    def build(self, sentences: Sequence[Sentence], vocab: Vocabulary, *, gold: bool) -> Batch:
        mask = length_mask([len(sentence.words) for sentence in sentences])
        tokens = {k: v.index_batch(sentences, mask, vocab) for k, v in self._own.items()}
        if self._stock:
            fields = ListField([self._text_field(sentence) for sentence in sentences])
            fields.index(vocab)
            tokens.update(fields.as_tensor(fields.get_padding_lengths()))
        targets = self._gold(sentences, mask, vocab) if gold else None
        return Batch(sentences, tokens, torch.from_numpy(mask), targets)

    def _gold(self, sentences: Sequence[Sentence], mask: np.ndarray, vocab: Vocabulary) -> Gold:
        joined = list(map(_joined, sentences))
        edges = [(row, *pair) for row, pairs in enumerate(joined) for pair in pairs]
        labels = escape(label for pairs in joined for label in pairs.values())
        tags = {}
        for name in self.tags:
            keys = escape(chain.from_iterable(sentence.column(name) for sentence in sentences))
            tags[name] = pad(look_up(vocab, tag_namespace(name), keys, NO_TARGET), mask, NO_TARGET)
        return Gold(
            torch.from_numpy(np.array(edges, np.int64).reshape(-1, 3)),
            torch.from_numpy(look_up(vocab, EDGE_LABELS, labels, NO_TARGET)),
            tags,
        )

    def _text_field(self, sentence: Sentence) -> TextField:
        """Tokens for stock indexers. They hold no column that the model predicts."""
        columns = (
            [BLANK] * len(sentence.words) if name in self.tags else sentence.column(name)
            for name in ("lemma", "upos", "xpos")
        )
        tokens = [
            Token(word, lemma_=lemma, pos_=upos, tag_=xpos)
            for word, lemma, upos, xpos in zip(sentence.words, *columns, strict=True)
        ]
        return TextField(tokens, self._stock)


def _joined(sentence: Sentence) -> dict[tuple[int, int], str]:
    """The label of each (dependent, head). Several roles on one pair are learnt as one label."""
    labels: dict[tuple[int, int], str] = {}
    for head, word, label, _ in sentence.edges:
        earlier = labels.get((word, head))
        labels[word, head] = "|".join(sorted({*earlier.split("|"), label})) if earlier else label
    return labels
