"""Attachment scores of trees."""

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
        scored = gold.edges
        if self.ptb:
            tags = list(zip(gold.column("upos"), gold.column("xpos"), strict=True))
            scored = [e for e in scored if _PUNCTUATION_TAGS.isdisjoint(tags[e.dependent - 1])]
        by_word = {edge.dependent: edge for edge in system.edges}
        try:
            predicted = [by_word[edge.dependent] for edge in scored]
        except KeyError as error:
            raise system.error(
                "HEAD is blank: this word has not been parsed", *error.args
            ) from None
        return self._as_items(scored), self._as_items(predicted)

    def _as_items(self, edges: list[Edge]) -> set[Item]:
        if self.ptb:
            return {edge[:3] for edge in edges}
        return {(head, word, label.partition(":")[0]) for head, word, label, _ in edges}

    @overrides
    def add(self, gold: Sentence, system: Sentence) -> None:
        expected, found = self.items(gold, system)
        wrong = {item[:2] for item in expected - found} - {item[:2] for item in found - expected}
        self.counts["words"] += len(expected)
        self.counts["correct_heads"] += len(expected) - len(wrong)
        self.counts["correct_heads_and_labels"] += len(expected & found)
        pairs = zip(gold.column("upos"), system.column("upos"), strict=True)
        matches = [expected == found for expected, found in pairs if expected != BLANK]
        self.counts["gold_upos"] += len(matches)
        self.counts["correct_upos"] += sum(matches)

    @overrides
    def metrics(self) -> dict[str, float]:
        metrics = {
            "UAS": self.ratio("correct_heads", "words"),
            "LAS": self.ratio("correct_heads_and_labels", "words"),
        }
        if self.counts["gold_upos"]:
            metrics["UPOS"] = self.ratio("correct_upos", "gold_upos")
        return metrics
