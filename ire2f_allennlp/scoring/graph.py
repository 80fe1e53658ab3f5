"""The measures of SemEval-2015 Task 18, under the names that its scorer prints."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from overrides import overrides

from ire2f_allennlp.scoring.scorer import Item, Scorer, as_item
from ire2f_allennlp.sentence import PREDICATE, Sentence

_TOPS = ("", "_without_tops")
_KINDS = {"L": "labelled", "U": "unlabelled"}


class GraphScorer(Scorer):
    """Edges, with and without the tops; and verbs with all their edges, with and without frames."""

    headline = ("LF", "UF")

    @overrides
    def items(self, gold: Sentence, system: Sentence) -> tuple[set[Item], set[Item]]:
        return set(map(as_item, gold.edges)), set(map(as_item, system.edges))

    @overrides
    def add(self, gold: Sentence, system: Sentence) -> None:
        self.counts["sentences"] += 1
        labelled: list[set[Any]] = list(self.items(gold, system))
        unlabelled = [{item[:2] for item in side} for side in labelled]
        for kind, sides in zip(_KINDS.values(), (labelled, unlabelled), strict=True):
            topless = [{item for item in side if item[0]} for side in sides]
            for tops, counted in zip(_TOPS, (sides, topless), strict=True):
                self.counts[f"exact_{kind}{tops}"] += self.count_matches(kind + tops, *counted)
        verbs = [word for word, tag in enumerate(gold.column("xpos"), 1) if tag.startswith("V")]
        frames = [_frames(sentence, verbs) for sentence in (gold, system)]
        self.count_matches("frames", *frames)
        self.count_matches("predications", *({frame[:2] for frame in side} for side in frames))

    @overrides
    def metrics(self) -> dict[str, float]:
        metrics: dict[str, float] = {}
        for tops in _TOPS:
            for letter, kind in _KINDS.items():
                figures = self.f_measure(letter, kind + tops)
                figures[letter + "M"] = self.ratio(f"exact_{kind}{tops}", "sentences")
                metrics |= {name + tops: value for name, value in figures.items()}
        return metrics | self.f_measure("P", "predications") | self.f_measure("F", "frames")


def arguments_by_head(sentence: Sentence) -> defaultdict[int, set[tuple[int, str]]]:
    arguments = defaultdict(set)
    for head, word, label, _ in sentence.edges:
        arguments[head].add((word, label))
    return arguments


def _frames(sentence: Sentence, verbs: Sequence[int]) -> set[tuple[int, frozenset, str]]:
    arguments = arguments_by_head(sentence)
    marks, frames = sentence.column("predicate"), sentence.column("frame")
    return {
        (word, frozenset(arguments[word]), frames[word - 1])
        for word in verbs
        if word in arguments or marks[word - 1] == PREDICATE
    }
