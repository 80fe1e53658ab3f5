"""The semantic measures of the CoNLL-2009 shared task, as its eval09.pl counts them."""

from functools import partial

from overrides import overrides

from ire2f_allennlp.scoring.scorer import Item, Mismatch, Scorer, as_item
from ire2f_allennlp.sentence import BLANK, Sentence


class RoleScorer(Scorer):
    """Semantic F1 counts each argument, and each predicate's sense as one more dependency."""

    headline = ("semantic_F1",)

    @overrides
    def items(self, gold: Sentence, system: Sentence) -> tuple[set[Item], set[Item]]:
        return _dependencies(gold), _dependencies(system)

    @overrides
    def add(self, gold: Sentence, system: Sentence) -> None:
        golds, systems, edges = _rolesets(gold), _rolesets(system), Mismatch(gold, system)
        both = golds.keys() & systems.keys()
        rolesets = {word for word in both if golds[word] == systems[word]}
        senses = rolesets | {w for w in both - rolesets if _sense(golds[w]) == _sense(systems[w])}
        predicates, arguments = (len(golds), len(systems)), (len(edges.gold), len(edges.system))
        correct = len(edges.gold) - len(edges.missed)
        self.count("predicates", *predicates, len(both))
        same = self.count("senses", *predicates, len(senses))
        self.count("rolesets", *predicates, len(rolesets))
        same &= self.count("arguments", *arguments, correct)
        self.count("unlabelled_arguments", *arguments, correct + len(edges.mislabelled))
        self.count("propositions", *predicates, len(senses - edges.heads))
        self.counts["sentences"] += 1
        self.counts["exact_sentences"] += same

    @overrides
    def metrics(self) -> dict[str, float]:
        measure = partial(self.f_measure, f_name="F1")
        return {
            **measure("semantic_", "senses", "arguments"),
            **measure("unlabelled_semantic_", "predicates", "unlabelled_arguments"),
            **measure("predicate_", "predicates"),
            **measure("sense_", "senses"),
            **measure("argument_", "arguments"),
            **measure("proposition_", "propositions"),
            "roleset_accuracy": self.ratio("correct_rolesets", "gold_rolesets"),
            "exact_match": self.ratio("exact_sentences", "sentences"),
        }


def _dependencies(sentence: Sentence) -> set[Item]:
    senses = ((None, word, _sense(roleset)) for word, roleset in _rolesets(sentence).items())
    return {*map(as_item, sentence.edges), *senses}


def _rolesets(sentence: Sentence) -> dict[int, str]:
    return {word: text for word, text in enumerate(sentence.column("sense"), 1) if text != BLANK}


def _sense(roleset: str) -> str:
    """What follows a single dot, or else all of it. Numbers lose their leading zeros."""
    parts = roleset.rstrip(".").split(".")  # Perl's split drops empty fields at the end
    sense = parts[1] if len(parts) == 2 else roleset
    return (sense.lstrip("0") or "0") if sense.isascii() and sense.isdigit() else sense
