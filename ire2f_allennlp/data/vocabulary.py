"""Names of vocabulary namespaces, and the way that strings are kept in them."""

from collections.abc import Iterable, Sequence
from itertools import repeat

import numpy as np
from allennlp.data import Vocabulary

EDGE_LABELS = "edge_labels"
PLACED_LABELS = "placed_labels"  # each edge label again, after ON_ROOT or OFF_ROOT
ON_ROOT, OFF_ROOT = "0", "1"
UNKNOWN = 1  # AllenNLP's id for a word that is not in the vocabulary
NO_TARGET = -1  # a gold label that is blank, or unseen in training

Counts = dict[str, dict[str, int]]


def tag_namespace(column: str) -> str:
    return f"{column}_tags"


def escape(values: Iterable[str]) -> list[str]:
    """Break up what AllenNLP's vocabulary files reserve, with tabs, which no cell can hold."""
    text = "\n".join(values)
    return text.replace("@@", "@\t@\t").replace("\r", "\r\t").split("\n") if text else []


def count(counts: Counts, namespace: str, values: Iterable[str]) -> None:
    for value in escape(values):
        counts[namespace][value] += 1


def look_up(vocab: Vocabulary, namespace: str, keys: Sequence[str], missing: int) -> np.ndarray:
    """The ids of strings that are already escaped."""
    # Asking for an absent namespace would add an empty one, which cannot be saved.
    known = namespace in vocab.get_namespaces()
    table = vocab.get_token_to_index_vocabulary(namespace) if known else {}
    return np.fromiter(map(table.get, keys, repeat(missing)), np.int64, len(keys))


def labels_of(vocab: Vocabulary, namespace: str) -> list[str]:
    """A namespace's strings by id, which puts the most frequent first."""
    if namespace not in vocab.get_namespaces():
        return []
    labels = vocab.get_index_to_token_vocabulary(namespace)
    return [labels[index].replace("\t", "") for index in range(len(labels))]
