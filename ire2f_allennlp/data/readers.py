"""Dataset readers: a file format, and the columns that a model reads and predicts."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, ClassVar

from allennlp.data import DatasetReader, Instance, TokenIndexer
from overrides import overrides

from ire2f_allennlp.data.batch import BatchBuilder
from ire2f_allennlp.data.field import FIELD_NAME, SentenceField
from ire2f_allennlp.formats.conll09 import Conll09
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.formats.files import paths_of
from ire2f_allennlp.formats.format import Format
from ire2f_allennlp.formats.sdp import Sdp
from ire2f_allennlp.sentence import Sentence


class SentenceReader(DatasetReader):
    """Streams annotated sentences.

    `tags` names the columns that the model's taggers learn. `language` is the code of the spaCy
    tokenizer that splits raw text for the trained model; "xx" is for any language.
    """

    format: ClassVar[Format]

    def __init__(
        self,
        token_indexers: dict[str, TokenIndexer],
        tags: list[str] | None = None,
        language: str = "xx",
        max_instances: int | None = None,
    ) -> None:
        super().__init__(max_instances=max_instances)
        self.builder = BatchBuilder(token_indexers, tags or [])
        self.language = language

    @overrides
    def _read(self, file_path: Any) -> Iterator[Instance]:
        sentences = chain.from_iterable(map(self.format.read_gold, paths_of(file_path)))
        return map(self.text_to_instance, sentences)

    def read_whole(self, file_path: Any) -> Iterator[Instance]:
        """As `read`, but each process of a distributed run gets every sentence."""
        return islice(self._read(file_path), self.max_instances)

    @overrides(check_signature=False)
    def text_to_instance(self, sentence: Sentence) -> Instance:
        return Instance({FIELD_NAME: SentenceField(sentence, self.builder)})


@DatasetReader.register("conllu")
class ConlluReader(SentenceReader):
    format = Conllu()


@DatasetReader.register("sdp2015")
class SdpReader(SentenceReader):
    format = Sdp()


@DatasetReader.register("conll09")
class Conll09Reader(SentenceReader):
    format = Conll09()
