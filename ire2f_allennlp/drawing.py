"""A sentence as an SVG picture: its words in a row, and its edges as arcs above them."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from html import escape

from ire2f_allennlp.sentence import BLANK, Edge, Sentence

_CHARACTER, _GAP, _LEVEL = 8.5, 22, 30  # pixels
_COLOUR, _MARKED_COLOUR = "#27496d", "#d1495b"
_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff\ud800-\udfff]")


def draw(sentence: Sentence, marked: Collection[Edge] = ()) -> str:
    """An edge is fainter the less likely it is, and shows its probability unless that is 1."""
    tags = sentence.columns.get("sense") or sentence.column("upos")
    widths = [
        max(_width(word), _width(tag), 62) + _GAP
        for word, tag in zip(sentence.words, tags, strict=True)
    ]
    centres, right = [0.0], 0.0  # ROOT has no place
    for width in widths:
        centres.append(right + width / 2)
        right += width
    levels = _levels(sentence)
    floor = _LEVEL * (max(levels.values(), default=0) + 1) + 18
    parts = [f'<rect width="{right:.0f}" height="{floor + 46}" fill="white"/>']
    for edge in sentence.edges:
        colour = _MARKED_COLOUR if edge in marked else _COLOUR
        top = floor - _LEVEL * levels[edge] if edge.head else 18
        opacity = 1 if edge in marked else 0.4 + 0.6 * edge.probability
        kind = "edge changed" if edge in marked else "edge"
        parts += [f'<g class="{kind}" fill="{colour}" opacity="{opacity:.2f}">']
        parts += [*_arc(edge, centres, floor, top, colour), "</g>"]
    for centre, word, tag in zip(centres[1:], sentence.words, tags, strict=True):
        parts.append(_text(word, centre, floor + 19, 'class="word" font-size="14"'))
        if tag != BLANK:
            parts.append(_text(tag, centre, floor + 37, 'font-size="11" fill="#666"'))
    size = f'width="{right:.0f}" height="{floor + 46}"'
    style = 'font-family="monospace" text-anchor="middle"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>{"".join(parts)}</svg>'


def _levels(sentence: Sentence) -> dict[Edge, int]:
    """Each arc passes over all the shorter ones that it overlaps."""
    heights = [0] * (len(sentence.words) + 2)  # of the gap after each word
    levels = {}
    for edge in sorted(sentence.edges, key=lambda edge: abs(edge.head - edge.dependent)):
        if edge.head:
            left, right = sorted(edge[:2])
            gaps = slice(left, max(right, left + 1))
            levels[edge] = max(heights[gaps]) + 1
            heights[gaps] = [levels[edge]] * (gaps.stop - gaps.start)
    return levels


def _arc(edge: Edge, centres: list[float], floor: int, top: int, colour: str) -> Iterator[str]:
    end = start = centres[edge.dependent]
    path = f"M{end:.0f} {top}V{floor - 5}"
    if edge.head:
        side = 1 if edge.dependent > edge.head else -1
        start = centres[edge.head] + side * (8 if edge.head != edge.dependent else 24)
        bend = side * 8
        path = f"M{start:.0f} {floor}V{top + 8}q0 -8 {bend} -8H{end - bend:.0f}q{bend} 0 {bend} 8"
        path += f"V{floor - 5}"
    yield f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.5"/>'
    yield f'<path d="M{end:.0f} {floor + 1}l-4 -8h8z"/>'
    yield _text(edge.label, (start + end) / 2, top - 4, 'font-size="11"')
    if edge.probability < 0.995:
        middle = (start + end) / 2 + (0 if edge.head else 16)
        yield _text(f"{edge.probability:.0%}", middle, top + 11, 'font-size="9"')


def _text(content: str, x: float, y: float, attributes: str) -> str:
    shown = escape(_NOT_IN_XML.sub("\ufffd", content))
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{shown}</text>'


def _width(text: str) -> float:
    return _CHARACTER * sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
