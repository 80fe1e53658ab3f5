"""The semantic measures of the CoNLL-2009 shared task, as its eval09.pl counts them."""

from collections import Counter
from functools import partial

from overrides import overrides

from ire2f_allennlp.scoring.graph import arguments_by_head
from ire2f_allennlp.scoring.scorer import Item, Scorer, as_item
from ire2f_allennlp.sentence import BLANK, Sentence


class RoleScorer(Scorer):
    """Semantic F1 counts each argument, and each predicate's sense as one more dependency."""

    headline = ("semantic_F1",)

    @overrides
    def items(self, gold: Sentence, system: Sentence) -> tuple[set[Item], set[Item]]:
        return _dependencies(gold), _dependencies(system)

    @overrides
    def add(self, gold: Sentence, system: Sentence) -> None:
        expected, found = _by_kind(gold), _by_kind(system)
        same = {name: self.count_matches(name, expected[name], found[name]) for name in expected}
        self.counts["sentences"] += 1
        self.counts["exact_sentences"] += same["senses"] and same["arguments"]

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
    kinds = _by_kind(sentence)
    return {*kinds["arguments"], *((None, word, sense) for word, sense in kinds["senses"])}


def _by_kind(sentence: Sentence) -> dict[str, set]:
    rolesets = {w: text for w, text in enumerate(sentence.column("sense"), 1) if text != BLANK}
    senses = [(word, _sense(roleset)) for word, roleset in rolesets.items()]
    arguments, by_head = set(map(as_item, sentence.edges)), arguments_by_head(sentence)
    pairs = Counter(argument[:2] for argument in arguments)
    return {
        "predicates": set(rolesets),
        "senses": set(senses),
        "rolesets": set(rolesets.items()),
        "arguments": arguments,
        # A pair with several roles matches one to one.
        "unlabelled_arguments": {(pair, k) for pair, count in pairs.items() for k in range(count)},
        "propositions": {(*sense, frozenset(by_head[sense[0]])) for sense in senses},
    }


def _sense(roleset: str) -> str:
    """What follows a single dot, or else all of it. Numbers lose their leading zeros."""
    parts = roleset.rstrip(".").split(".")  # Perl's split drops empty fields at the end
    sense = parts[1] if len(parts) == 2 else roleset
    return (sense.lstrip("0") or "0") if sense.isascii() and sense.isdigit() else sense
