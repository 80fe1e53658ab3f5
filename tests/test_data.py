from collections import defaultdict

import pytest
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from hypothesis import given
from hypothesis import strategies as st

from ire2f_allennlp import InputError, Sentence
from ire2f_allennlp.data.batch import BatchBuilder
from ire2f_allennlp.data.batching import group_by_length
from ire2f_allennlp.data.indexers import ColumnIndexer, SpellingIndexer


def indexed(indexer, sentence, folder):
    """Index a sentence with a vocabulary made from it, saved and loaded."""
    builder, counts = BatchBuilder({"x": indexer}, []), defaultdict(lambda: defaultdict(int))
    builder.count(sentence, counts)
    Vocabulary(counts).save_to_files(folder)
    return builder.build([sentence], Vocabulary.from_files(folder), gold=False).tokens["x"]


def test_reserved_symbols_are_ordinary_words(tmp_path):
    words = ["@@PADDING@@", "@@UNKNOWN@@", "@@NEWLINE@@", "@@@NEWLINE@@", "a\r", "a", "\u2028", " "]
    ids = indexed(ColumnIndexer("words"), Sentence(words), tmp_path)["tokens"]
    assert sorted(ids[0].tolist()) == list(range(2, 2 + len(words)))


def test_composed_and_decomposed_accents_are_one_word(tmp_path):
    tensors = indexed(SpellingIndexer(), Sentence(["caf\u00e9", "cafe\u0301"]), tmp_path)
    assert tensors["spellings"].shape == (1, 4)


def test_a_huge_word_keeps_its_ends(tmp_path):
    sentence = Sentence(["ab" + "x" * 10_000 + "cde", "abcde"])
    first, second = indexed(SpellingIndexer(max_characters=5), sentence, tmp_path)["spellings"]
    assert first.tolist() == second.tolist()


def test_a_blank_input_column_is_refused(tmp_path):
    with pytest.raises(InputError, match="the model reads lemma"):
        indexed(ColumnIndexer("lemmas", "lemma"), Sentence(["a"]), tmp_path)


def test_a_target_cannot_be_an_input():
    with pytest.raises(ConfigurationError, match="upos cannot be both"):
        BatchBuilder({"tags": ColumnIndexer("upos", "upos")}, ["upos"])


@given(st.lists(st.integers(1, 300)), st.integers(1, 500), st.none() | st.integers(1, 5))
def test_batches_hold_every_sentence_within_the_budget(lengths, words, size):
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    batches = group_by_length(order, lengths, words, size)
    assert [index for batch in batches for index in batch] == order
    for batch in batches:
        assert len(batch) == 1 or len(batch) * lengths[batch[-1]] <= words
        assert 0 < len(batch) <= (size or len(lengths))


def test_a_long_sentence_does_not_pad_its_neighbours():
    assert group_by_length([0, 1], [5, 900], 2000, None) == [[0], [1]]
