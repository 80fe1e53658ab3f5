"""The one Field of our Instances, through which any AllenNLP data loader makes a Batch."""

from typing import Any

from allennlp.data import Field, Instance, Vocabulary
from overrides import overrides

from ire2f_allennlp.data.batch import BatchBuilder
from ire2f_allennlp.data.vocabulary import Counts
from ire2f_allennlp.sentence import Sentence

FIELD_NAME = "batch"  # the argument of the model's `forward`


class SentenceField(Field):
    """Holds a Sentence, and puts off all indexing until its batch is known."""

    __slots__ = ["builder", "sentence", "vocab"]

    def __init__(self, sentence: Sentence, builder: BatchBuilder) -> None:
        self.sentence = sentence
        self.builder = builder

    @overrides
    def count_vocab_items(self, counter: Counts) -> None:
        self.builder.count(self.sentence, counter)

    @overrides
    def index(self, vocab: Vocabulary) -> None:
        self.vocab = vocab

    @overrides
    def get_padding_lengths(self) -> dict[str, int]:
        return {}

    @overrides(check_signature=False)
    def as_tensor(self, padding_lengths: dict[str, int]) -> Any:
        return self.sentence

    @overrides(check_signature=False)
    def batch_tensors(self, tensor_list: list[Any]) -> Any:
        return self.builder.build(tensor_list, self.vocab, gold=True)

    @overrides
    def human_readable_repr(self) -> list[str]:
        return self.sentence.words

    def __len__(self) -> int:
        return len(self.sentence.words)


def sentence_of(instance: Instance) -> Sentence:
    field = instance[FIELD_NAME]
    assert isinstance(field, SentenceField)
    return field.sentence
