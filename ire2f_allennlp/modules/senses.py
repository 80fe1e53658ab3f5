"""The tagger of predicates' senses."""

from collections.abc import Sequence

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from torch import Tensor, nn

from ire2f_allennlp.data.rolesets import ROLESETS, SOURCES, RolesetLexicon
from ire2f_allennlp.data.vocabulary import NO_TARGET, labels_of
from ire2f_allennlp.modules.linear import Linear
from ire2f_allennlp.modules.tagger import summed_cross_entropy
from ire2f_allennlp.sentence import BLANK, PREDICATE, Sentence


class SenseTagger(nn.Module):
    """Predicts a whole roleset, as an edit of the column `source` and a sense suffix."""

    def __init__(self, vocab: Vocabulary, input_dim: int, source: str) -> None:
        super().__init__()
        if source not in SOURCES:
            raise ConfigurationError(f"sense_source must be one of {SOURCES}, not {source!r}")
        self.source = source
        self.lexicon = RolesetLexicon(labels_of(vocab, ROLESETS), source)
        self.sizes = [len(self.lexicon.edits), len(self.lexicon.suffixes)]
        self.output = Linear(input_dim, sum(self.sizes))

    def loss(self, encoded: Tensor, sentences: Sequence[Sentence]) -> Tensor:
        """Summed over the gold predicates. `encoded` is [batch, nodes, width]."""
        places, targets = [], []
        for row, sentence in enumerate(sentences):
            pairs = zip(sentence.column(self.source), sentence.column("sense"), strict=True)
            for word, (text, roleset) in enumerate(pairs, 1):
                if roleset != BLANK:
                    places.append((row, word))
                    targets.append(self.lexicon.targets(text, roleset, NO_TARGET))
        edits, suffixes = encoded.new_tensor(targets, dtype=torch.int64).view(-1, 2).T
        edit_scores, suffix_scores = self._scores(encoded, places)
        return summed_cross_entropy(edit_scores, edits) + summed_cross_entropy(
            suffix_scores, suffixes
        )

    def annotate(self, encoded: Tensor, sentences: Sequence[Sentence]) -> None:
        """Give a sense and the mark to every word that has the mark or an argument."""
        predicates = [sentence.predicates() for sentence in sentences]
        places = [(row, word) for row, words in enumerate(predicates) for word in words]
        tables = (table.detach().float().cpu().numpy() for table in self._scores(encoded, places))
        scores = zip(*tables, strict=True)
        for sentence, words in zip(sentences, predicates, strict=True):
            texts, marks = sentence.column(self.source), list(sentence.column("predicate"))
            senses = list(sentence.column("sense"))
            for word in words:
                text = sentence.words[word - 1] if texts[word - 1] == BLANK else texts[word - 1]
                marks[word - 1] = PREDICATE
                own_scores = next(scores)
                if senses[word - 1] == BLANK:
                    senses[word - 1] = self.lexicon.best(text, *own_scores)
            sentence.columns = {**sentence.columns, "predicate": marks, "sense": senses}

    def _scores(self, encoded: Tensor, places: list[tuple[int, int]]) -> Sequence[Tensor]:
        """[places, edits] and [places, suffixes]."""
        rows = [row * encoded.size(1) + word for row, word in places]
        chosen = encoded.flatten(0, 1).index_select(0, encoded.new_tensor(rows, dtype=torch.int64))
        return self.output(chosen).split(self.sizes, -1)
