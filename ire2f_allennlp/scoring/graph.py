"""The measures of SemEval-2015 Task 18, under the names that its scorer prints."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from overrides import overrides

from ire2f_allennlp.scoring.scorer import Item, Scorer
from ire2f_allennlp.sentence import Sentence

_TOPS = ("", "_without_tops")
_KINDS = {"L": ("labelled", 3), "U": ("unlabelled", 2)}  # with the fields of an Edge that count


class GraphScorer(Scorer):
    """Edges, with and without the tops; and verbs with all their edges, with and without frames."""

    headline = ("LF", "UF")

    @overrides
    def items(self, gold: Sentence, system: Sentence) -> tuple[set[Item], set[Item]]:
        return {edge[:3] for edge in gold.edges}, {edge[:3] for edge in system.edges}

    @overrides
    def add(self, gold: Sentence, system: Sentence) -> None:
        self.counts["sentences"] += 1
        for tops in _TOPS:
            for kind, fields in _KINDS.values():
                sides = (
                    Counter(edge[:fields] for edge in sentence.edges if edge.head or not tops)
                    for sentence in (gold, system)
                )
                self.counts[f"exact_{kind}{tops}"] += self.count_matches(kind + tops, *sides)
        frames = [_verb_frames(sentence, gold.column("xpos")) for sentence in (gold, system)]
        self.count_matches("frames", *map(Counter, frames))
        self.count_matches("predications", *(Counter(f[:2] for f in side) for side in frames))

    @overrides
    def metrics(self) -> dict[str, float]:
        metrics: dict[str, float] = {}
        for tops in _TOPS:
            for letter, (kind, _) in _KINDS.items():
                figures = self.f_measure(letter, kind + tops)
                figures[letter + "M"] = self.ratio(f"exact_{kind}{tops}", "sentences")
                metrics |= {name + tops: value for name, value in figures.items()}
        return metrics | self.f_measure("P", "predications") | self.f_measure("F", "frames")


def arguments_by_head(sentence: Sentence) -> defaultdict[int, set[tuple[int, str]]]:
    arguments = defaultdict(set)
    for head, word, label, _ in sentence.edges:
        arguments[head].add((word, label))
    return arguments


def _verb_frames(sentence: Sentence, tags: Sequence[str]) -> list[tuple[int, frozenset, str]]:
    arguments, frames = arguments_by_head(sentence), sentence.column("frame")
    return [
        (word, frozenset(arguments[word]), frames[word - 1])
        for word in sentence.predicates()
        if tags[word - 1].startswith("V")
    ]
