"""What every table format provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import ClassVar

from more_itertools import spy

from ire2f_allennlp.formats.files import Readable, not_utf8, read_blocks, source_name
from ire2f_allennlp.formats.recognition import possible_formats
from ire2f_allennlp.sentence import MAX_WORDS, TOO_LONG, InputError, Sentence

Blocks = Iterable[tuple[int, list[str]]]  # each sentence's first line number, and its lines

NO_WORDS = "a sentence has no words; is there a blank line after its comments?"
_CONFIDENCE = "# confidence ="
WORD_IDS = tuple(map(str, range(1, MAX_WORDS + 1)))


class Format(ABC):
    """A file of sentences with one word a line, tabs between columns, and blank lines between."""

    name: ClassVar[str]
    key: ClassVar[str]  # on the command line, and as a suffix
    header: ClassVar[str | None] = None  # a line that may start the file

    def read(self, path: Readable, *, annotated: bool = True) -> Iterator[Sentence]:
        """Stream a file's sentences. Unless `annotated`, what a parser predicts is never read."""
        yield from self.read_sentences(self._blocks(path), source_name(path), annotated)

    def read_or_pass(
        self,
        path: Readable,
        check: Callable[[Sentence], None],
        report: Callable[[InputError], None],
        annotated: bool = False,
    ) -> Iterator[Sentence]:
        """Input to parse. A sentence that cannot be read, or fails `check`, is reported, and comes
        as one with no words that renders as its own lines."""
        source = source_name(path)
        for line, block, has_header in self._after_header(self._blocks(path, "surrogateescape")):
            try:
                _check_utf8(block, source, line)
                check(sentence := self.read_sentence(block, source, line, annotated, has_header))
            except InputError as error:
                report(error)
                sentence = Sentence([], other_lines=[(0, "\n".join(block))])
            yield sentence

    def read_gold(self, path: Readable) -> Iterator[Sentence]:
        """Stream sentences to train on or to score against."""
        return require_annotation(self.read(path), source_name(path))

    def read_sentences(self, blocks: Blocks, source: str, annotated: bool) -> Iterator[Sentence]:
        for line, block, has_header in self._after_header(blocks):
            yield self.read_sentence(block, source, line, annotated, has_header)

    def _blocks(self, path: Readable, errors: str = "strict") -> Blocks:
        first, blocks = spy(read_blocks(path, errors))
        for line, block in first:
            names = possible_formats(block)
            if names and self.name not in names:
                cause = f"expected {self.name}, but this file looks like {names[0]}"
                raise InputError(cause, source_name(path), line)
        return blocks

    def _after_header(self, blocks: Blocks) -> Iterator[tuple[int, list[str], bool]]:
        """With whether the header has been seen. One that stands alone joins the next block."""
        seen = False
        lone_header: list[str] = []
        for line, block in blocks:
            seen = seen or block[0] == self.header
            if block == [self.header]:
                lone_header = block
            else:
                yield line - len(lone_header), lone_header + block, seen
                lone_header = []

    @abstractmethod
    def read_sentence(
        self, block: list[str], source: str, line: int, annotated: bool, has_header: bool
    ) -> Sentence: ...

    @abstractmethod
    def render(self, sentence: Sentence) -> str:
        """A sentence's lines, and the blank line after them."""

    def comments(self, sentence: Sentence, number: int) -> list[str]:
        """Those that a sentence needs if it did not come from such a table."""
        return []

    def with_confidence(self, sentence: Sentence) -> Sentence:
        """A copy that renders its edges' probabilities. By default they go in a comment."""
        others = [line for line in sentence.other_lines if not line[1].startswith(_CONFIDENCE)]
        chances = (f" {e.head}>{e.dependent}:{e.probability:.3f}" for e in sentence.edges)
        lines = [*others, (0, _CONFIDENCE + "".join(chances))]
        return replace(sentence, other_lines=sorted(lines, key=lambda line: line[0]))


def _check_utf8(block: list[str], source: str, line: int) -> None:
    for number, text in enumerate(block, line):
        try:
            text.encode(errors="surrogateescape").decode()
        except UnicodeDecodeError as error:
            raise not_utf8(error, source, number) from None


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
