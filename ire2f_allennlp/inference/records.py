"""Parsing records, which may each have several sentences."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, tee
from typing import NamedTuple

from ire2f_allennlp.formats.json_lines import Record
from ire2f_allennlp.formats.outputs import Renderer, certainty
from ire2f_allennlp.inference.parser import Parser, weight
from ire2f_allennlp.sentence import Sentence


def parse_records(
    parser: Parser, records: Iterable[Record], keep: bool = False
) -> Iterator[Record]:
    sentences: Iterable[Sentence]
    if isinstance(records, list):  # the parser answers a short list sooner than a stream
        sentences = [sentence for record in records for sentence in record.sentences]
    else:
        records, copies = tee(records)
        sentences = chain.from_iterable(record.sentences for record in copies)
    parsed = parser.parse(sentences, keep=keep)
    for given, fields in records:
        yield Record(list(islice(parsed, len(given))), fields)


def record_weight(record: Record) -> int:
    return sum(map(weight, record.sentences)) or 1


class Result(NamedTuple):
    text: bytes
    weight: int
    certainty: float


@dataclass(frozen=True)
class Task:
    """What to do with each record, in this process or another."""

    render: Renderer
    keep: bool = False
    ranked: bool = False

    def run(self, parser: Parser, records: Iterable[Record]) -> Iterator[Result]:
        for record in parse_records(parser, records, self.keep):
            rank = certainty(record) if self.ranked else 1.0
            yield Result(self.render(record), record_weight(record), rank)
