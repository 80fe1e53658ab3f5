"""The headline metric by label, by sentence length and by edge length."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from ire2f_allennlp.scoring.scorer import Item, f_measure

BY_LENGTH = "sentence-length"
_SENSE = "(sense)"
_ROOT = "ROOT"


class _Spans:
    """Ranges of whole numbers from `first`, each up to one of `ends`, and one for the rest."""

    def __init__(self, first: int, ends: Sequence[int]) -> None:
        self.ends = ends
        bounds = pairwise([first - 1, *ends])
        self.names = [str(end) if end == last + 1 else f"{last + 1}-{end}" for last, end in bounds]
        self.names.append(f"{ends[-1] + 1}+")

    def of(self, number: int) -> str:
        return self.names[bisect_left(self.ends, number)]


_SENTENCES = _Spans(1, (10, 20, 30, 40, 50))
_EDGES = _Spans(0, (0, 1, 2, 3, 4, 6, 9, 14))


def _edge_length(item: Item, words: int) -> str:
    head, dependent, _ = item
    return _SENSE if head is None else _EDGES.of(abs(head - dependent)) if head else _ROOT


# Each gives the group of an item in a sentence of so many words, and the groups' order if fixed.
GROUPINGS: dict[str, tuple[Callable[[Item, int], str], list[str]]] = {
    "label": (lambda item, words: _SENSE if item[0] is None else item[2], []),
    BY_LENGTH: (lambda item, words: _SENTENCES.of(words), _SENTENCES.names),
    "edge-length": (_edge_length, [_ROOT, *_EDGES.names, _SENSE]),
}


class Breakdown:
    """Gold items count in their own group, and so do a system's."""

    def __init__(self, grouping: str) -> None:
        self.group_of, self.order = GROUPINGS[grouping]
        self.counts: dict[str, Counter[str]] = {s: Counter() for s in ("gold", "system", "correct")}

    def add(self, gold: set[Item], system: set[Item], words: int) -> None:
        for counts, items in zip(self.counts.values(), (gold, system, gold & system), strict=True):
            counts.update(self.group_of(item, words) for item in items)

    def rows(self) -> dict[str, dict[str, float]]:
        """The counts, F1, precision and recall of each group. Frequent labels come first."""
        gold, rows = self.counts["gold"], {}
        seen = gold + self.counts["system"]
        for group in self.order or sorted(seen, key=lambda group: (-gold[group], group)):
            if group in seen:
                counts = {side: self.counts[side][group] for side in self.counts}
                rows[group] = counts | dict(zip(("F1", "P", "R"), f_measure(**counts), strict=True))
        return rows
