"""The measures of SemEval-2015 Task 18, under the names that its scorer prints."""

from collections.abc import Sequence
from operator import countOf, itemgetter

from overrides import overrides

from ire2f_allennlp.scoring.scorer import Item, Mismatch, Scorer, as_item
from ire2f_allennlp.sentence import PREDICATE, Sentence

_head = itemgetter(0)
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
        edges = Mismatch(gold, system)
        groups = edges.gold, edges.system, edges.missed, edges.mislabelled
        with_tops = list(map(len, groups))
        without_tops = [len(group) - countOf(map(_head, group), 0) for group in groups]
        for tops, sizes in zip(_TOPS, (with_tops, without_tops), strict=True):
            expected, found, missed, mislabelled = sizes
            for kind, wrong in zip(_KINDS.values(), (missed, missed - mislabelled), strict=True):
                same = self.count(kind + tops, expected, found, expected - wrong)
                self.counts[f"exact_{kind}{tops}"] += same
        verbs = [word for word, tag in enumerate(gold.column("xpos"), 1) if tag.startswith("V")]
        golds, systems = _frames(gold, verbs), _frames(system, verbs)
        whole = (golds.keys() & systems.keys()) - edges.heads
        self.count("frames", len(golds), len(systems), sum(golds[w] == systems[w] for w in whole))
        self.count("predications", len(golds), len(systems), len(whole))

    @overrides
    def metrics(self) -> dict[str, float]:
        metrics: dict[str, float] = {}
        for tops in _TOPS:
            for letter, kind in _KINDS.items():
                figures = self.f_measure(letter, kind + tops)
                figures[letter + "M"] = self.ratio(f"exact_{kind}{tops}", "sentences")
                metrics |= {name + tops: value for name, value in figures.items()}
        return metrics | self.f_measure("P", "predications") | self.f_measure("F", "frames")


def _frames(sentence: Sentence, verbs: Sequence[int]) -> dict[int, str]:
    """Of the verbs that are predicates."""
    heads = set(map(_head, sentence.edges))
    marks, frames = sentence.column("predicate"), sentence.column("frame")
    return {w: frames[w - 1] for w in verbs if w in heads or marks[w - 1] == PREDICATE}
