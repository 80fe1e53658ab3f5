"""What SDP and CoNLL-2009 share: after the fixed columns, a column for each predicate."""

from collections.abc import Iterable, Sequence
from operator import countOf
from statistics import mode

from ire2f_allennlp.formats.format import NO_WORDS, WORD_IDS, cell_fault, id_error
from ire2f_allennlp.sentence import BLANK, MAX_WORDS, Edge, InputError, Sentence, as_edges

Columns = list[tuple[str, ...]]


def read_table(
    block: list[str], source: str, line: int, min_width: int
) -> tuple[Sentence, Columns]:
    """A sentence with its words and comments, and all its columns, of which 0 is ID."""
    rows: list[list[str]] = []
    comments = []
    for number, text in enumerate(block, line):
        if text[0] == "#":
            comments.append((len(rows), text))
            continue
        cells = text.split("\t")
        if len(cells) < min_width:
            raise InputError(cell_fault(cells, min_width, or_more=True), source, number)
        if len(rows) == MAX_WORDS or cells[0] != WORD_IDS[len(rows)]:
            raise id_error(cells[0], len(rows), source, number)
        rows.append(cells)
    if not rows:
        raise InputError(NO_WORDS, source, line)
    sentence = Sentence([cells[1] for cells in rows], [], {}, comments, source=source, line=line)
    width = len(rows[0])
    if countOf(map(len, rows), width) < len(rows):
        width = mode(map(len, rows))  # the odd line out is the faulty one
    for word, cells in enumerate(rows, 1):
        if len(cells) != width or not all(cells):
            raise sentence.error(cell_fault(cells, width), word)
    return sentence, list(zip(*rows, strict=True))


def read_arguments(
    sentence: Sentence, predicates: Sequence[int], columns: Columns, blanks: set[str]
) -> list[Edge]:
    """The edges in the argument columns, in order of dependent and then head."""
    if len(columns) != len(predicates):
        cause = f"{len(predicates)} predicates need as many argument columns, not {len(columns)}"
        raise sentence.error(cause, 1)
    return as_edges(
        (head, word, label, 1.0)
        for word, labels in enumerate(zip(*columns, strict=True), 1)
        for head, label in zip(predicates, labels, strict=True)
        if label not in blanks
    )


def argument_columns(
    edges: Iterable[Edge], predicates: Sequence[int], words: int
) -> Iterable[list[str]]:
    """A column for each predicate. Several labels on one pair of words are joined by |."""
    columns = {head: [BLANK] * words for head in predicates}
    for head, word, label, _ in edges:
        column = columns[head]
        column[word - 1] = label if column[word - 1] == BLANK else f"{column[word - 1]}|{label}"
    return columns.values()
