"""What every table format provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from ire2f_allennlp.formats.files import FilePath, read_blocks, source_name
from ire2f_allennlp.sentence import MAX_WORDS, TOO_LONG, InputError, Sentence

WORD_IDS = tuple(map(str, range(1, MAX_WORDS + 1)))


class Format(ABC):
    """A file of sentences with one word a line, tabs between columns, and blank lines between."""

    def read(self, path: FilePath, *, annotated: bool = True) -> Iterator[Sentence]:
        """Stream a file's sentences. Unless `annotated`, what a parser predicts is never read."""
        source = source_name(path)
        for line, block in read_blocks(path):
            yield self.read_sentence(block, source, line, annotated)

    def read_gold(self, path: FilePath) -> Iterator[Sentence]:
        """Stream sentences to train on or to score against, and refuse a file with none."""
        any_sentence = any_edge = False
        for sentence in self.read(path):
            any_sentence = True
            any_edge = any_edge or bool(sentence.edges)
            yield sentence
        if not any_edge:
            cause = "no word in it has a head" if any_sentence else "it has no sentences"
            raise InputError(f"an annotated file is needed, but {cause}", source_name(path))

    @abstractmethod
    def read_sentence(self, block: list[str], source: str, line: int, annotated: bool) -> Sentence:
        """Read the lines of one sentence, the first of which is line number `line`."""

    @abstractmethod
    def render(self, sentence: Sentence) -> str:
        """A sentence's lines, and the blank line after them."""


def check_cells(cells: list[str], names: tuple[str, ...], source: str, line: int) -> None:
    if len(cells) != len(names):
        cause = f"expected {len(names)} tab-separated columns, found {len(cells)}"
        if len(" ".join(cells).split()) >= len(names) > len(cells):
            cause += "; are there spaces in place of tabs?"
        raise InputError(cause, source, line)
    if "" in cells:
        cause = f"the {names[cells.index('')]} column is empty; write _ for no value"
        raise InputError(cause, source, line)


def id_error(found: str, words_before: int, source: str, line: int) -> InputError:
    if words_before == MAX_WORDS:
        return InputError(TOO_LONG, source, line)
    cause = f"expected ID {words_before + 1}, found {found[:20]!r}"
    if found == "1":
        cause += "; is the blank line between two sentences missing?"
    return InputError(cause, source, line)
