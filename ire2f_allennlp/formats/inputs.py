"""Reading any kind of input to parse."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from allennlp.errors import UserError

from ire2f_allennlp.formats.files import (
    FilePath,
    Readable,
    open_source,
    read_lines,
    read_text,
    source_name,
)
from ire2f_allennlp.formats.format import Format
from ire2f_allennlp.formats.json_lines import Record, read_records
from ire2f_allennlp.formats.recognition import is_json, table_line
from ire2f_allennlp.formats.registry import TABLES
from ire2f_allennlp.formats.strings import TEXT_KINDS, of_lines
from ire2f_allennlp.formats.text import Splitter
from ire2f_allennlp.sentence import ONE_LINE, InputError, Sentence

KINDS = (*TEXT_KINDS, "json", *TABLES)
_TABLE_SUFFIXES = {".conll", ".conllu", ".conllx", ".conll09", ".sdp"}


@dataclass
class Inputs:
    """Reads files of one `kind`, or of the kind that each looks like, for a model of `table`s.

    With `skipping`, a sentence that fails its first function goes to the second.
    """

    table: Format
    splitter: Splitter
    kind: str | None = None
    annotated: bool = False
    skipping: tuple[Callable[[Sentence], None], Callable[[InputError], None]] | None = None

    def read(self, paths: Iterable[FilePath]) -> Iterator[Record]:
        self._numbers = count(1)
        for path in paths:
            if self.kind or self.skipping or _TABLE_SUFFIXES & set(Path(path).suffixes[-2:]):
                yield from self._read(path, self.kind or self.table.key)
                continue
            with open_source(path) as source:
                head = source.head()
                if is_json(head):
                    yield from self._read(source, "json")
                elif (line := table_line(head)) is None:
                    yield from self._read(source, "text")
                else:
                    yield from self._read_as_table(source, line)

    def _read_as_table(self, source: Readable, table_line: int) -> Iterator[Record]:
        try:
            yield from self._read(source, self.table.key)
        except InputError as error:
            if 0 < error.line < table_line:
                hint = f"Line {table_line} looks like a table's; for raw text, add --input text"
                raise InputError(f"{error}. {hint}") from None
            raise

    def _read(self, path: Readable, kind: str) -> Iterator[Record]:
        if self.skipping and kind != self.table.key:
            raise UserError(f"--skip-bad is for {self.table.name} files, not {kind}")
        if self.annotated and kind not in (self.table.key, "json"):
            raise UserError(f"--keep needs {self.table.name} or JSON lines, not {kind}")
        if self.skipping:
            sentences = self.table.read_or_pass(path, *self.skipping, annotated=self.annotated)
        elif kind == self.table.key:
            sentences = self.table.read(path, annotated=self.annotated)
        elif kind == "json":
            return (
                Record(list(map(self._numbered, sentences)), fields)
                for sentences, fields in read_records(path, self.splitter, self.annotated)
            )
        else:
            sentences = map(self._numbered, self._foreign(path, kind))
        return (Record([sentence]) for sentence in sentences)

    def _foreign(self, path: Readable, kind: str) -> Iterator[Sentence]:
        if kind == "text":
            return self.splitter.sentences(read_text(path), source_name(path))
        if kind in TABLES:
            sentences = TABLES[kind].read(path, annotated=False)
            return (replace(sentence, other_lines=(), layout="") for sentence in sentences)
        return of_lines(read_lines(path), kind, self.splitter, source_name(path))

    def _numbered(self, sentence: Sentence) -> Sentence:
        return numbered(sentence, self.table, next(self._numbers)) if sentence.words else sentence


def numbered(sentence: Sentence, table: Format, number: int) -> Sentence:
    """Give a sentence from elsewhere the comments that it needs in a `table`."""
    sentence.other_lines = [(0, comment) for comment in table.comments(sentence, number)]
    sentence.layout = ONE_LINE
    return sentence
