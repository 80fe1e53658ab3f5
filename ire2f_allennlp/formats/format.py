"""What every table format provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import ClassVar

from more_itertools import spy

from ire2f_allennlp.formats.files import FilePath, read_blocks, source_name
from ire2f_allennlp.formats.recognition import possible_formats
from ire2f_allennlp.sentence import MAX_WORDS, TOO_LONG, InputError, Sentence

Blocks = Iterable[tuple[int, list[str]]]  # each sentence's first line number, and its lines

NO_WORDS = "a sentence has no words; is there a blank line after its comments?"
WORD_IDS = tuple(map(str, range(1, MAX_WORDS + 1)))


class Format(ABC):
    """A file of sentences with one word a line, tabs between columns, and blank lines between."""

    name: ClassVar[str]

    def read(self, path: FilePath, *, annotated: bool = True) -> Iterator[Sentence]:
        """Stream a file's sentences. Unless `annotated`, what a parser predicts is never read."""
        first, blocks = spy(read_blocks(path))
        for line, block in first:
            names = possible_formats(block)
            if names and self.name not in names:
                cause = f"expected {self.name}, but this file looks like {names[0]}"
                raise InputError(cause, source_name(path), line)
        yield from self.read_sentences(blocks, source_name(path), annotated)

    def read_gold(self, path: FilePath) -> Iterator[Sentence]:
        """Stream sentences to train on or to score against."""
        return require_annotation(self.read(path), source_name(path))

    @abstractmethod
    def read_sentences(
        self, blocks: Blocks, source: str, annotated: bool
    ) -> Iterator[Sentence]: ...

    @abstractmethod
    def render(self, sentence: Sentence) -> str:
        """A sentence's lines, and the blank line after them."""


def require_annotation(sentences: Iterable[Sentence], source: str) -> Iterator[Sentence]:
    any_sentence = any_edge = False
    for sentence in sentences:
        any_sentence = True
        any_edge = any_edge or bool(sentence.edges)
        yield sentence
    if not any_edge:
        cause = "no word in it has a head" if any_sentence else "it has no sentences"
        raise InputError(f"an annotated file is needed, but {cause}", source)


def cell_fault(cells: list[str], width: int, or_more: bool = False) -> str:
    """What is wrong with a line that does not have `width` cells, all filled."""
    if len(cells) == width:
        return f"column {cells.index('') + 1} is empty; write _ for no value"
    expected = f"at least {width}" if or_more else width
    cause = f"expected {expected} tab-separated columns, found {len(cells)}"
    if len(" ".join(cells).split()) >= width > len(cells):
        cause += "; are there spaces in place of tabs?"
    return cause


def id_error(found: str, words_before: int, source: str, line: int) -> InputError:
    if words_before == MAX_WORDS:
        return InputError(TOO_LONG, source, line)
    cause = f"expected ID {words_before + 1}, found {found[:20]!r}"
    if found == "1":
        cause += "; is the blank line between two sentences missing?"
    return InputError(cause, source, line)


def join_lines(word_lines: list[str], sentence: Sentence) -> str:
    """Put a sentence's other lines back among its words' lines, and end it."""
    for words_before, text in reversed(sentence.other_lines):
        word_lines.insert(words_before, text)
    return "\n".join(word_lines) + "\n\n"
