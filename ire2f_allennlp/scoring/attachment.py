"""Attachment scores of trees."""

from allennlp.errors import UserError
from overrides import overrides

from ire2f_allennlp.scoring.scorer import Scorer
from ire2f_allennlp.sentence import BLANK, Sentence

CONVENTIONS = ("conll18", "ptb")
_PUNCTUATION_TAGS = {"``", "''", ":", ",", ".", "PU", "PUNCT"}  # of PTB, CTB and UD


class AttachmentScorer(Scorer):
    """Under "conll18", punctuation counts and label subtypes do not. Under "ptb" it is the
    reverse, and a word is punctuation by its gold tag."""

    def __init__(self, convention: str = "conll18") -> None:
        super().__init__()
        if convention not in CONVENTIONS:
            raise UserError(f"the convention must be one of {CONVENTIONS}, not {convention!r}")
        self.ptb = convention == "ptb"

    @overrides
    def add(self, gold: Sentence, system: Sentence) -> None:
        predicted = {edge.dependent: edge for edge in system.edges}
        scored = gold.edges
        if self.ptb:
            tags = list(zip(gold.column("upos"), gold.column("xpos"), strict=True))
            scored = [e for e in scored if _PUNCTUATION_TAGS.isdisjoint(tags[e.dependent - 1])]
        correct_heads = correct_labels = 0
        for head, word, label, _ in scored:
            edge = predicted.get(word)
            if edge is None:
                raise system.error("HEAD is blank: this word has not been parsed", word)
            if edge.head == head:
                correct_heads += 1
                correct_labels += edge.label == label or (
                    not self.ptb and edge.label.partition(":")[0] == label.partition(":")[0]
                )
        self.counts["words"] += len(scored)
        self.counts["correct_heads"] += correct_heads
        self.counts["correct_heads_and_labels"] += correct_labels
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
