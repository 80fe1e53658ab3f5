"""From decoded tensors to the fields of a Sentence."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from ire2f_allennlp.modules.part import Part
from ire2f_allennlp.sentence import BLANK, Edge, as_edges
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
    edges = as_edges(fields)
    bounds = np.searchsorted(rows, np.arange(sentences + 1)).tolist()
    return [edges[start:end] for start, end in pairwise(bounds)]


def differ(first: Decoded, second: Decoded, sentences: int, labels: int) -> Tensor:
    """[sentences]: whether any of its edges or labels differ."""
    a, b = ((side.edges.cells * labels + side.labels).cpu().numpy() for side in (first, second))
    rows = np.setxor1d(a, b, assume_unique=True) // (labels * first.edges.nodes**2)
    return torch.from_numpy(np.bincount(rows, minlength=sentences) > 0).to(first.labels.device)


def within(part: Part, decoded: Decoded) -> Decoded:
    edges, places = part.edges(decoded.edges)
    return Decoded(edges, decoded.labels[places], decoded.probabilities[places])


def fill_blanks(given: Sequence[str], predicted: list[str]) -> Sequence[str]:
    """The given tags, with predicted ones for the blanks."""
    if BLANK not in given:
        return given
    if given.count(BLANK) == len(given):
        return predicted
    return [guess if tag == BLANK else tag for tag, guess in zip(given, predicted, strict=True)]
