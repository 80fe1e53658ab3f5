"""Counting that training, `allennlp evaluate` and `ire2f score` share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest

from ire2f_allennlp.sentence import BLANK, Sentence


class Scorer(ABC):
    """Adds up counts over pairs of sentences, and turns them into metrics from 0 to 1."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    @abstractmethod
    def add(self, gold: Sentence, system: Sentence) -> None: ...

    @abstractmethod
    def metrics(self) -> dict[str, float]: ...

    def add_all(self, golds: Iterable[Sentence], systems: Iterable[Sentence]) -> None:
        """Add two corpora, which must have the same words."""
        for gold, system in zip_longest(golds, systems):
            if gold is None or system is None:
                raise (gold or system).error("the other file ends before this sentence")
            if gold.words != system.words:
                pairs = enumerate(zip_longest(gold.words, system.words), 1)
                word, pair = next((word, pair) for word, pair in pairs if pair[0] != pair[1])
                expected, found = (repr(form) if form else "the sentence's end" for form in pair)
                place = f"{gold.source}:{gold.line_of(word)}"
                raise system.error(f"found {found} where {place} has {expected}", word)
            self.add(gold, system)

    def ratio(self, part: str, whole: str) -> float:
        return self.counts[part] / self.counts[whole] if self.counts[whole] else 0.0

    def count_tags(self, name: str, gold: Sentence, system: Sentence) -> None:
        """Count the words that have a gold value in a column, and those that match it."""
        pairs = zip(gold.column(name), system.column(name), strict=True)
        matches = [expected == found for expected, found in pairs if expected != BLANK]
        self.counts[f"gold_{name}"] += len(matches)
        self.counts[f"correct_{name}"] += sum(matches)
