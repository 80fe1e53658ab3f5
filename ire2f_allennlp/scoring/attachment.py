"""Attachment scores of trees."""

from itertools import compress
from operator import eq

from allennlp.errors import UserError
from overrides import overrides

from ire2f_allennlp.scoring.scorer import Item, Scorer
from ire2f_allennlp.sentence import BLANK, Edge, Sentence

CONVENTIONS = ("conll18", "ptb")
_PUNCTUATION_TAGS = {"``", "''", ":", ",", ".", "PU", "PUNCT"}  # of PTB, CTB and UD


class AttachmentScorer(Scorer):
    """Under "conll18", punctuation counts and label subtypes do not. Under "ptb" it is the
    reverse, and a word is punctuation by its gold tag."""

    headline = ("LAS", "UAS")

    def __init__(self, convention: str = "conll18") -> None:
        super().__init__()
        if convention not in CONVENTIONS:
            raise UserError(f"the convention must be one of {CONVENTIONS}, not {convention!r}")
        self.ptb = convention == "ptb"

    @overrides
    def items(self, gold: Sentence, system: Sentence) -> tuple[set[Item], set[Item]]:
        expected, found = map(self._as_items, self._scored_edges(gold, system))
        return expected, found

    @overrides
    def add(self, gold: Sentence, system: Sentence) -> None:
        expected, found = self._scored_edges(gold, system)
        labels = [(a[2], b[2]) for a, b in zip(expected, found, strict=True) if a[0] == b[0]]
        wrong = [a for a, b in labels if a != b and self._scored_part(a) != self._scored_part(b)]
        counts, tags = self.counts, gold.column("upos")
        counts["words"] += len(expected)
        counts["correct_heads"] += len(labels)
        counts["correct_heads_and_labels"] += len(labels) - len(wrong)
        matched = list(compress(tags, map(eq, tags, system.column("upos"), strict=True)))
        counts["gold_upos"] += len(tags) - tags.count(BLANK)
        counts["correct_upos"] += len(matched) - matched.count(BLANK)

    def _scored_edges(self, gold: Sentence, system: Sentence) -> tuple[list[Edge], list[Edge]]:
        """The gold edges that count, and the system's for the same words."""
        scored = gold.edges
        if self.ptb:
            tags = list(zip(gold.column("upos"), gold.column("xpos"), strict=True))
            scored = [e for e in scored if _PUNCTUATION_TAGS.isdisjoint(tags[e.dependent - 1])]
        by_word = {edge[1]: edge for edge in system.edges}
        try:
            return scored, [by_word[edge[1]] for edge in scored]
        except KeyError as error:
            raise system.error(
                "HEAD is blank: this word has not been parsed", *error.args
            ) from None

    def _as_items(self, edges: list[Edge]) -> set[Item]:
        return {(head, word, self._scored_part(label)) for head, word, label, _ in edges}

    def _scored_part(self, label: str) -> str:
        return label if self.ptb else label.partition(":")[0]

    @overrides
    def metrics(self) -> dict[str, float]:
        metrics = {
            "UAS": self.ratio("correct_heads", "words"),
            "LAS": self.ratio("correct_heads_and_labels", "words"),
        }
        if self.counts["gold_upos"]:
            metrics["UPOS"] = self.ratio("correct_upos", "gold_upos")
        return metrics
