"""CoNLL-U (https://universaldependencies.org/format.html), and CoNLL-X, which has its columns."""

import re
from collections.abc import Sequence

from overrides import overrides

from ire2f_allennlp.formats.format import (
    NO_WORDS,
    WORD_IDS,
    Format,
    cell_fault,
    id_error,
    join_lines,
)
from ire2f_allennlp.formats.recognition import CONLLU
from ire2f_allennlp.formats.text import NO_SPACE
from ire2f_allennlp.sentence import (
    BLANK,
    HEADLESS_LABELS,
    MAX_WORDS,
    Edge,
    InputError,
    Sentence,
    as_edges,
)

_WIDTH = 10
_CONFIDENCE = "Confidence="
_RANGE_OR_EMPTY_NODE = re.compile(r"[0-9]+[-.][0-9]+")
_NODE_IDS = ("0", *WORD_IDS)
_NODE_NUMBERS = {node_id: number for number, node_id in enumerate(_NODE_IDS)}


class Conllu(Format):
    name, key = CONLLU, "conllu"

    @overrides
    def read_sentence(
        self, block: list[str], source: str, line: int, annotated: bool, has_header: bool
    ) -> Sentence:
        rows, other_lines = _read_rows(block, source, line)
        _, words, lemma, upos, xpos, feats, heads, labels, deps, misc = zip(*rows, strict=True)
        columns = dict(lemma=lemma, upos=upos, xpos=xpos, feats=feats, deps=deps, misc=misc)  # noqa: C408
        sentence = Sentence(list(words), [], columns, other_lines, source=source, line=line)
        if annotated:
            sentence.edges = _read_edges(sentence, heads, labels)
            if BLANK in heads:
                loose = tuple(
                    b if a == BLANK else BLANK for a, b in zip(heads, labels, strict=True)
                )
                if set(loose) != {BLANK}:
                    columns[HEADLESS_LABELS] = loose
        return sentence

    @overrides
    def render(self, sentence: Sentence) -> str:
        count = len(sentence.words)
        heads, labels = [BLANK] * count, list(sentence.column(HEADLESS_LABELS))
        for head, dependent, label, _ in sentence.edges:
            heads[dependent - 1] = _NODE_IDS[head]
            labels[dependent - 1] = label
        before = map(sentence.column, ("form", "lemma", "upos", "xpos", "feats"))
        after = map(sentence.column, ("deps", "misc"))
        rows = zip(WORD_IDS[:count], *before, heads, labels, *after, strict=True)
        return join_lines(list(map("\t".join, rows)), sentence)

    @overrides
    def comments(self, sentence: Sentence, number: int) -> list[str]:
        pairs = zip(sentence.words, sentence.column("misc"), strict=True)
        text = "".join([word if NO_SPACE in misc else word + " " for word, misc in pairs])
        return [f"# sent_id = {number}", f"# text = {text.rstrip()}"]

    @overrides
    def with_confidence(self, sentence: Sentence) -> Sentence:
        misc = list(sentence.column("misc"))
        for _, word, _, probability in sentence.edges:
            notes = [
                n for n in misc[word - 1].split("|") if n != BLANK and not n.startswith(_CONFIDENCE)
            ]
            misc[word - 1] = "|".join([*notes, f"{_CONFIDENCE}{probability:.3f}"])
        return sentence.with_annotation(sentence.edges, {**sentence.columns, "misc": misc})


def _read_rows(
    block: list[str], source: str, line: int
) -> tuple[list[list[str]], list[tuple[int, str]]]:
    """The cells of the words, and the other lines."""
    rows: list[list[str]] = []
    other_lines = []
    for number, text in enumerate(block, line):
        count = len(rows)
        if text[0] == "#":
            other_lines.append((count, text))
            continue
        cells = text.split("\t")
        if len(cells) != _WIDTH or not all(cells):
            raise InputError(cell_fault(cells, _WIDTH), source, number)
        if count < MAX_WORDS and cells[0] == WORD_IDS[count]:
            rows.append(cells)
        elif _RANGE_OR_EMPTY_NODE.fullmatch(cells[0]):
            other_lines.append((count, text))
        else:
            raise id_error(cells[0], count, source, number)
    if not rows:
        raise InputError(NO_WORDS, source, line)
    return rows, other_lines


def _read_edges(sentence: Sentence, heads: Sequence[str], labels: Sequence[str]) -> list[Edge]:
    count = len(heads)
    edges = []
    head_of = [0] * (count + 1)
    for word, (text, label) in enumerate(zip(heads, labels, strict=True), 1):
        head = _NODE_NUMBERS.get(text, count + 1)
        if head <= count:
            head_of[word] = head
            edges.append((head, word, label, 1.0))
        elif text != BLANK:
            cause = f"HEAD must be a number from 0 to {count}, not {text[:20]!r}"
            raise sentence.error(cause, word)
    if word_on_cycle := find_cycle(head_of):
        cause = f"HEAD makes a cycle: word {word_on_cycle} depends on itself"
        raise sentence.error(cause, word_on_cycle)
    return as_edges(edges)


def find_cycle(head_of: list[int]) -> int:
    """A word on a cycle, or 0."""
    first_reached_from = [0] * len(head_of)
    for start in range(1, len(head_of)):
        node = start
        while node and not first_reached_from[node]:
            first_reached_from[node] = start
            node = head_of[node]
        if first_reached_from[node] == start:
            return node
    return 0
