"""Scoring each iteration's parse at little more than the cost of one."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from ire2f_allennlp.scoring.scorer import Scorer
from ire2f_allennlp.sentence import Sentence


class IterationScorer:
    """Few iterations change a sentence, so it is counted once for each run of one parse."""

    def __init__(self, new_scorer: Callable[[], Scorer]) -> None:
        self.new_scorer = new_scorer
        self._runs: dict[range, Scorer] = defaultdict(new_scorer)

    def add(self, gold: Sentence, parses: Sequence[Sentence]) -> None:
        start = 0
        for end, parse in enumerate(parses, 1):
            if end == len(parses) or parses[end] is not parse:
                self._runs[range(start, end)].add(gold, parse)
                start = end

    def scorers(self) -> list[Scorer]:
        """One for each iteration."""
        scorers = [self.new_scorer() for _ in range(max(run.stop for run in self._runs))]
        for run, part in self._runs.items():
            for iteration in run:
                scorers[iteration].counts.update(part.counts)
        return scorers
