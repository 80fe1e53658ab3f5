"""The one value that passes between formats, models and scorers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, count, repeat
from operator import itemgetter
from typing import NamedTuple

from allennlp.errors import UserError

BLANK = "_"
PREDICATE = "Y"  # in the column "predicate"
TOP = "TOP"  # the label of the edge from ROOT to a top of a semantic graph
HEADLESS_LABELS = "headless_label"  # the column of labels that a file gives with no head
ONE_LINE = "one line"  # the layout of a sentence that does not have a line for each word
MAX_WORDS = 4000  # edge scores take memory in the square of this
TOO_LONG = f"a sentence may have at most {MAX_WORDS} words"


class InputError(UserError, ValueError):
    """Input that cannot be used. The message names the file, the line and the cause."""

    def __init__(self, cause: str, source: str = "", line: int = 0) -> None:
        self.line = line
        place = f"{source}:{line}" if line else source
        super().__init__(f"{place}: {cause}" if place else cause)


class Edge(NamedTuple):
    """A labelled edge. Words count from 1, and head 0 is ROOT."""

    head: int
    dependent: int
    label: str
    probability: float = 1.0


def as_edges(fields: Iterable[tuple[int, int, str, float]]) -> list[Edge]:
    """Three times as fast as calling Edge, whose constructor is written in Python."""
    return list(map(tuple.__new__, repeat(Edge), fields))


def split_roles(edges: Iterable[Edge]) -> list[Edge]:
    """A label such as A0|A1 stands for two edges."""
    return as_edges(
        (head, word, role, chance)
        for head, word, label, chance in edges
        for role in label.split("|")
    )


@dataclass(slots=True)
class Sentence:
    """Words, the edges between them, and all that their file must get back unchanged."""

    words: list[str]
    edges: list[Edge] = field(default_factory=list)
    # One value a word under each name, such as "lemma" or "upos". "_" is no value.
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Comments, ranges and empty nodes, each with the number of words that stand before it.
    other_lines: Sequence[tuple[int, str]] = field(default=(), repr=False)
    # The variant of its format that the sentence came in, where there is more than one.
    layout: str = field(default="", repr=False)
    source: str = field(default="", repr=False, compare=False)
    line: int = field(default=0, repr=False, compare=False)
    # Where each word starts and ends in the raw text that it came from, in characters.
    offsets: Sequence[tuple[int, int]] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if len(self.words) > MAX_WORDS:
            raise self.error(TOO_LONG)

    @classmethod
    def from_words(
        cls, words: Iterable[str], *, source: str = "", line: int = 0, **columns: Iterable[str]
    ) -> Sentence:
        """Build a sentence from a caller's values, and check that a file could hold them."""
        checked = {
            name: checked_cells(name, values, source, line)
            for name, values in {"words": words, **columns}.items()
        }
        sentence = cls(checked.pop("words"), columns=checked, source=source, line=line)
        for name, values in checked.items():
            if len(values) != len(sentence.words):
                raise sentence.error(f"{len(sentence.words)} words but {len(values)} in {name}")
        return sentence

    def with_annotation(self, edges: list[Edge], columns: Mapping[str, Sequence[str]]) -> Sentence:
        place = self.other_lines, self.layout, self.source, self.line, self.offsets
        return Sentence(self.words, edges, columns, *place)

    def column(self, name: str) -> Sequence[str]:
        """A value for each word: the words for "form", and blanks for a column that is absent."""
        if name == "form":
            return self.words
        return self.columns.get(name) or [BLANK] * len(self.words)

    def predicates(self) -> list[int]:
        """The words that are marked as predicates or that head an edge, in order."""
        marked = compress(count(1), map(PREDICATE.__eq__, self.column("predicate")))
        return sorted({*marked, *map(itemgetter(0), self.edges)} - {0})

    def _repr_svg_(self) -> str:
        """Notebooks show this."""
        from ire2f_allennlp.drawing import draw

        return draw(self)

    def line_of(self, word: int) -> int:
        """The line of `word`, counted from 1, in the file that the sentence came from."""
        if self.layout == ONE_LINE or not self.line:
            return self.line
        return self.line + word - 1 + sum(before < word for before, _ in self.other_lines)

    def error(self, cause: str, word: int = 0) -> InputError:
        """An error at the line of `word`, or else at the sentence's first line."""
        return InputError(cause, self.source, self.line_of(word) if word else self.line)


def checked_cells(name: str, values: Iterable[str], source: str, line: int) -> list[str]:
    try:
        if isinstance(values, str | Mapping):
            raise TypeError
        cells = list(values)
        text = "".join(cells)
        text.encode()
    except TypeError, UnicodeError:
        cause = f"{name} must be a list of Unicode strings, not {values!r:.60}"
        raise InputError(cause, source, line) from None
    if "" in cells or "\t" in text or "\n" in text:
        cause = f"{name} may not hold an empty string, a tab or a line break: {cells!r:.60}"
        raise InputError(cause, source, line)
    return cells
