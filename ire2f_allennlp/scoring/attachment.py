"""Attachment scores of trees."""

from overrides import overrides

from ire2f_allennlp.scoring.scorer import Scorer
from ire2f_allennlp.sentence import Sentence


class AttachmentScorer(Scorer):
    """Counts as the CoNLL 2018 shared task does: punctuation counts, label subtypes do not."""

    @overrides
    def add(self, gold: Sentence, system: Sentence) -> None:
        predicted = {edge.dependent: edge for edge in system.edges}
        correct_heads = correct_labels = 0
        for head, word, label, _ in gold.edges:
            edge = predicted.get(word)
            if edge is None:
                raise system.error("HEAD is blank: this word has not been parsed", word)
            if edge.head == head:
                correct_heads += 1
                correct_labels += edge.label.partition(":")[0] == label.partition(":")[0]
        self.counts["words"] += len(gold.edges)
        self.counts["correct_heads"] += correct_heads
        self.counts["correct_heads_and_labels"] += correct_labels
        self.count_tags("upos", gold, system)

    @overrides
    def metrics(self) -> dict[str, float]:
        metrics = {
            "UAS": self.ratio("correct_heads", "words"),
            "LAS": self.ratio("correct_heads_and_labels", "words"),
        }
        if self.counts["gold_upos"]:
            metrics["UPOS"] = self.ratio("correct_upos", "gold_upos")
        return metrics
