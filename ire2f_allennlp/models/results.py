"""From decoded tensors to the fields of a Sentence."""

from collections.abc import Sequence
from itertools import pairwise, repeat

import numpy as np

from ire2f_allennlp.sentence import BLANK, Edge
from ire2f_allennlp.structures.structure import Decoded


def edge_lists(decoded: Decoded, label_names: Sequence[str], sentences: int) -> list[list[Edge]]:
    """The edges of each sentence."""
    nodes = decoded.edges.nodes
    rows, dependents, heads = np.unravel_index(
        decoded.edges.cells.cpu().numpy(), (sentences, nodes, nodes)
    )
    labels = map(label_names.__getitem__, decoded.labels.tolist())
    fields = zip(
        heads.tolist(), dependents.tolist(), labels, decoded.probabilities.tolist(), strict=True
    )
    # Three times as fast as calling Edge, whose constructor is written in Python.
    edges = list(map(tuple.__new__, repeat(Edge), fields))
    bounds = np.searchsorted(rows, np.arange(sentences + 1)).tolist()
    return [edges[start:end] for start, end in pairwise(bounds)]


def fill_blanks(given: Sequence[str], predicted: list[str]) -> Sequence[str]:
    """The given tags, with predicted ones for the blanks."""
    if BLANK not in given:
        return given
    return [guess if tag == BLANK else tag for tag, guess in zip(given, predicted, strict=True)]
