"""All that `ire2f score` says about one system."""

from collections.abc import Iterable
from typing import Any

from ire2f_allennlp.formats.recognition import CONLL09, CONLLU, SDP
from ire2f_allennlp.scoring.attachment import CONVENTIONS, AttachmentScorer
from ire2f_allennlp.scoring.breakdown import Breakdown
from ire2f_allennlp.scoring.graph import GraphScorer
from ire2f_allennlp.scoring.roles import RoleScorer
from ire2f_allennlp.scoring.scorer import Scorer
from ire2f_allennlp.sentence import Sentence


def new_scorer(format_name: str, convention: str | None) -> Scorer:
    return {
        CONLLU: AttachmentScorer(convention or CONVENTIONS[0]),
        SDP: GraphScorer(),
        CONLL09: RoleScorer(),
    }[format_name]


class Report:
    """With `by_sentence`, it keeps the counts that `significance.compare` needs."""

    def __init__(self, scorer: Scorer, groupings: Iterable[str], by_sentence: bool) -> None:
        self.scorer = scorer
        self.breakdowns = {grouping: Breakdown(grouping) for grouping in groupings}
        self.by_sentence = by_sentence
        self.sentences: list[tuple[int, int]] = []

    def add(self, gold: Sentence, system: Sentence) -> None:
        self.scorer.add(gold, system)
        if self.breakdowns or self.by_sentence:
            expected, found = self.scorer.items(gold, system)
            for breakdown in self.breakdowns.values():
                breakdown.add(expected, found, len(gold.words))
            if self.by_sentence:
                self.sentences.append((2 * len(expected & found), len(expected) + len(found)))

    def as_json(self) -> dict[str, Any]:
        tables = {f"by_{k.replace('-', '_')}": v.rows() for k, v in self.breakdowns.items()}
        return {**self.scorer.metrics(), "counts": self.scorer.counts, **tables}
