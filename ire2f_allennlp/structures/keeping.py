"""The annotation that an input already has, when it is to be kept."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ire2f_allennlp.sentence import BLANK, HEADLESS_LABELS, Edge, Sentence, checked_cells


def check_edges(sentence: Sentence) -> None:
    words = len(sentence.words)
    for head, word, label, _ in sentence.edges:
        if not (type(head) is type(word) is int and 0 <= head <= words and 0 < word <= words):
            raise sentence.error(f"no edge goes from {head!r} to {word!r} among {words} words")
        checked_cells("label", [label], sentence.source, sentence.line)


def as_mask(edges: Sequence[Sequence[Edge]], like: Tensor) -> Tensor:
    """Each sentence's edges, as [batch, dependent, head]."""
    cells = [(row, edge.dependent, edge.head) for row, own in enumerate(edges) for edge in own]
    mask = torch.zeros_like(like)
    mask[tuple(torch.tensor(cells, dtype=torch.int64).view(-1, 3).T)] = True
    return mask


def restore(given: Sentence, parsed: Sentence) -> None:
    """Put the given labels on the parse, which the model made around the given edges."""
    found = {edge[:2] for edge in parsed.edges}
    for head, word, _, _ in given.edges:
        if (head, word) not in found:
            cause = (
                "this model's trees have no crossing edges, and none of them has all those given"
            )
            raise given.error(cause, word)
    labelled = [edge._replace(probability=1.0) for edge in given.edges if edge.label != BLANK]
    settled, labels = {edge[:2] for edge in labelled}, given.column(HEADLESS_LABELS)
    others = [
        edge
        if labels[edge.dependent - 1] == BLANK
        else edge._replace(label=labels[edge.dependent - 1])
        for edge in parsed.edges
        if edge[:2] not in settled
    ]
    parsed.edges = sorted(labelled + others, key=lambda edge: (edge.dependent, edge.head))
