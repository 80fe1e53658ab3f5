"""Counting that training, `allennlp evaluate` and `ire2f score` share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from operator import itemgetter

from ire2f_allennlp.sentence import Sentence

# A head, a dependent and a label. A predicate's sense has no head.
Item = tuple[int | None, int, str]
as_item = itemgetter(0, 1, 2)  # of an Edge


def aligned(
    golds: Iterable[Sentence], *systems: Iterable[Sentence]
) -> Iterator[tuple[Sentence, ...]]:
    """Each gold sentence with its parses, which must have the same words."""
    for gold, *parses in zip_longest(golds, *systems):
        if gold is None or None in parses:
            extra = gold or next(filter(None, parses))
            raise extra.error("the other file ends before this sentence")
        for system in parses:
            if gold.words != system.words:
                pairs = enumerate(zip_longest(gold.words, system.words), 1)
                word, pair = next((word, pair) for word, pair in pairs if pair[0] != pair[1])
                expected, found = (repr(form) if form else "the sentence's end" for form in pair)
                place = f"{gold.source}:{gold.line_of(word)}"
                raise system.error(f"found {found} where {place} has {expected}", word)
        yield gold, *parses


class Mismatch:
    """The edges on which two sentences differ. They are few, so other counts start from them."""

    def __init__(self, gold: Sentence, system: Sentence) -> None:
        self.gold, self.system = set(map(as_item, gold.edges)), set(map(as_item, system.edges))
        self.missed, extra = self.gold - self.system, self.system - self.gold
        self.heads = {edge[0] for edge in self.missed | extra}
        # The missed edges that were found but for their label, matched one to one.
        self.mislabelled = []
        unmatched: dict[tuple[int, int], int] = {}
        for edge in extra:
            unmatched[edge[:2]] = unmatched.get(edge[:2], 0) + 1
        for edge in self.missed:
            if unmatched.get(edge[:2]):
                unmatched[edge[:2]] -= 1
                self.mislabelled.append(edge)


def f_measure(gold: int, system: int, correct: int) -> tuple[float, float, float]:
    """F1, precision and recall."""
    return 2 * correct / max(gold + system, 1), correct / max(system, 1), correct / max(gold, 1)


class Scorer(ABC):
    """Adds up counts over pairs of sentences, and turns them into metrics from 0 to 1."""

    headline: tuple[str, ...]  # the metrics that papers report, of which the first ranks systems

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    @abstractmethod
    def add(self, gold: Sentence, system: Sentence) -> None: ...

    @abstractmethod
    def items(self, gold: Sentence, system: Sentence) -> tuple[set[Item], set[Item]]:
        """What each side claims. The F1 of these is the first `headline` metric."""

    @abstractmethod
    def metrics(self) -> dict[str, float]:
        """The headline figures come first."""

    def add_all(self, golds: Iterable[Sentence], systems: Iterable[Sentence]) -> None:
        for gold, system in aligned(golds, systems):
            self.add(gold, system)

    def ratio(self, part: str, whole: str) -> float:
        return self.counts[part] / max(self.counts[whole], 1)

    def count(self, name: str, gold: int, system: int, correct: int) -> bool:
        """Return whether the two sides are the same."""
        counts = self.counts
        counts["gold_" + name] += gold
        counts["system_" + name] += system
        counts["correct_" + name] += correct
        return correct == gold == system

    def f_measure(self, prefix: str, *names: str, f_name: str = "F") -> dict[str, float]:
        """F1, precision and recall over the items counted under any of `names`."""
        gold, system, correct = (
            sum(self.counts[f"{side}_{name}"] for name in names)
            for side in ("gold", "system", "correct")
        )
        keys = (prefix + name for name in (f_name, "P", "R"))
        return dict(zip(keys, f_measure(gold, system, correct), strict=True))
