"""SDP files for the graph parser of allennlp-models, whose own reader wants two more columns."""

from collections.abc import Iterator
from typing import Any

from allennlp.data import DatasetReader, Instance, Token, TokenIndexer
from allennlp.data.fields import AdjacencyField, MetadataField, SequenceLabelField, TextField
from overrides import overrides

from ire2f_allennlp.formats.sdp import Sdp
from ire2f_allennlp.sentence import Sentence


@DatasetReader.register("sdp2015_for_graph_parser")
class StockGraphReader(DatasetReader):
    """That parser has no ROOT, so tops are left out."""

    def __init__(self, token_indexers: dict[str, TokenIndexer], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.token_indexers = token_indexers

    @overrides
    def _read(self, file_path: Any) -> Iterator[Instance]:
        return map(self.text_to_instance, Sdp().read_gold(file_path))

    @overrides(check_signature=False)
    def text_to_instance(self, sentence: Sentence) -> Instance:
        tokens = TextField([Token(word) for word in sentence.words], self.token_indexers)
        labels = {(e.dependent - 1, e.head - 1): e.label for e in sentence.edges if e.head}
        return Instance(
            {
                "tokens": tokens,
                "pos_tags": SequenceLabelField(list(sentence.column("xpos")), tokens, "pos"),
                "arc_tags": AdjacencyField(list(labels), tokens, list(labels.values())),
                "metadata": MetadataField({"tokens": sentence.words}),
            }
        )
