"""Turning what was parsed into the text to write."""

from dataclasses import dataclass
from statistics import fmean

from ire2f_allennlp.formats.format import Format
from ire2f_allennlp.formats.json_lines import Record, json_line, record_to_json


@dataclass(frozen=True)
class Renderer:
    """Writes a `table`, or without one JSON lines, which always have the `confidence`."""

    table: Format | None
    confidence: bool = False

    def __call__(self, record: Record) -> bytes:
        if self.table is None:
            line = json_line(record_to_json(record))
            # A lone surrogate in another field goes back as the escape that it came as.
            return line.encode(errors="backslashreplace")
        sentences = [s for s in record.sentences if s.words or s.other_lines]
        if self.confidence:
            sentences = [self.table.with_confidence(s) if s.words else s for s in sentences]
        return "".join(map(self.table.render, sentences)).encode(errors="surrogateescape")


def certainty(record: Record) -> float:
    """The mean probability of its edges."""
    chances = [edge.probability for sentence in record.sentences for edge in sentence.edges]
    return fmean(chances) if chances else 1.0
