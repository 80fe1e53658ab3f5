"""The semantic graphs of SemEval-2015 Task 18, and the 2014 layout, which has no FRAME column."""

from operator import attrgetter

from overrides import overrides

from ire2f_allennlp.formats.argument_table import (
    Columns,
    argument_columns,
    read_arguments,
    read_table,
)
from ire2f_allennlp.formats.format import WORD_IDS, Format, join_lines
from ire2f_allennlp.formats.recognition import SDP, SDP_HEADER
from ire2f_allennlp.sentence import BLANK, PREDICATE, TOP, Edge, Sentence

LAYOUT_2014 = "2014"

_TOKEN_COLUMNS = 4  # ID, FORM, LEMMA and POS: all that the task's test files hold
_TOP, _PRED, _FRAME = 4, 5, 6


class Sdp(Format):
    """POS is the column "xpos", and a top is an edge from ROOT."""

    name, key = SDP, "sdp"
    header = SDP_HEADER

    @overrides
    def read_sentence(
        self, block: list[str], source: str, line: int, annotated: bool, has_header: bool
    ) -> Sentence:
        sentence, table = read_table(block, source, line, _TOKEN_COLUMNS)
        sentence.columns = {"lemma": table[2], "xpos": table[3]}
        if not has_header and not _has_frames(table):
            sentence.layout = LAYOUT_2014
        if annotated:
            _read_graph(sentence, table)
        return sentence

    @overrides
    def render(self, sentence: Sentence) -> str:
        count, predicates = len(sentence.words), sentence.predicates()
        top_flags, predicate_flags = ["-"] * count, ["-"] * count
        for word in predicates:
            predicate_flags[word - 1] = "+"
        for edge in sentence.edges:
            if edge.head == 0:
                top_flags[edge.dependent - 1] = "+"
        tokens = map(sentence.column, ("form", "lemma", "xpos"))
        frames = [] if sentence.layout == LAYOUT_2014 else [sentence.column("frame")]
        arguments = argument_columns((e for e in sentence.edges if e.head), predicates, count)
        table = [WORD_IDS[:count], *tokens, top_flags, predicate_flags, *frames, *arguments]
        return join_lines(list(map("\t".join, zip(*table, strict=True))), sentence)

    @overrides
    def comments(self, sentence: Sentence, number: int) -> list[str]:
        return [SDP_HEADER, "#1"] if number == 1 else [f"#{number}"]


def _has_frames(table: Columns) -> bool:
    """Whether there is one column more than the 2014 layout needs."""
    return len(table) > _FRAME and len(table) == _FRAME + 1 + table[_PRED].count("+")


def _read_graph(sentence: Sentence, table: Columns) -> None:
    fixed = _FRAME if sentence.layout == LAYOUT_2014 else _FRAME + 1
    if len(table) < fixed:
        raise sentence.error(f"a graph needs at least {fixed} columns, found {len(table)}", 1)
    for name, flags in [("TOP", table[_TOP]), ("PRED", table[_PRED])]:
        for word, flag in enumerate(flags, 1):
            if flag not in ("+", "-"):
                raise sentence.error(f"{name} must be + or -, not {flag[:20]!r}", word)
    sentence.columns = {
        **sentence.columns,
        "predicate": [PREDICATE if flag == "+" else BLANK for flag in table[_PRED]],
        **({"frame": table[_FRAME]} if fixed > _FRAME else {}),
    }
    tops = [Edge(0, word, TOP) for word, flag in enumerate(table[_TOP], 1) if flag == "+"]
    edges = tops + read_arguments(sentence, sentence.predicates(), table[fixed:], {BLANK})
    sentence.edges = sorted(edges, key=attrgetter("dependent"))
