"""The best single-rooted tree. Most often each word's best head already makes it."""

import numpy as np
import torch
from ufal.chu_liu_edmonds import chu_liu_edmonds

from ire2f_allennlp.structures.eisner import projective_trees


def best_trees(scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """[batch, dependent, head] scores and each sentence's words, to [batch, nodes] heads.

    Self-loops and padded heads must already score lowest. ROOT and padding get head 0.
    """
    heads, is_word = _best_heads(scores, lengths)
    for row in np.flatnonzero(~_are_trees(heads, is_word)):
        nodes = lengths[row] + 1
        heads[row, 1:nodes] = _spanning_tree(scores[row, :nodes, :nodes])
    return heads


def best_projective_trees(scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """As `best_trees`, among the trees in which no edges cross."""
    heads, is_word = _best_heads(scores, lengths)
    rows = np.flatnonzero(~_are_trees(heads, is_word) | _have_crossings(heads, is_word))
    if len(rows):
        nodes = lengths[rows].max() + 1
        unsolved = torch.from_numpy(scores[rows, :nodes, :nodes]), torch.from_numpy(lengths[rows])
        heads[rows, :nodes] = projective_trees(*unsolved, best=True).edges.argmax(-1).numpy()
    return heads


def _best_heads(scores: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    position = np.arange(scores.shape[1])
    is_word = (position > 0) & (position <= lengths[:, None])
    return scores.argmax(-1) * is_word, is_word


def _have_crossings(heads: np.ndarray, is_word: np.ndarray) -> np.ndarray:
    position = np.arange(heads.shape[1]) * is_word
    left, right = np.minimum(heads, position)[:, None], np.maximum(heads, position)[:, None]
    other_left, other_right = left.swapaxes(1, 2), right.swapaxes(1, 2)
    return ((left < other_left) & (other_left < right) & (right < other_right)).any((1, 2))


def _are_trees(heads: np.ndarray, is_word: np.ndarray) -> np.ndarray:
    ancestors = heads
    for _ in range(heads.shape[1].bit_length()):  # each step doubles the distance climbed
        ancestors = np.take_along_axis(ancestors, ancestors, 1)
    return ~ancestors.any(1) & (((heads == 0) & is_word).sum(1) == 1)


def _spanning_tree(scores: np.ndarray) -> list[int]:
    weights = scores.astype(np.float64)
    weights[0] = np.nan  # the library's mark of a missing edge
    np.fill_diagonal(weights, np.nan)
    # A charge on root edges leaves the order of single-rooted trees as it is, so the first best
    # tree with one root is the answer. The last charge always gives one, since it exceeds the loss
    # from moving a second root under the first, but on a long sentence it is far slower to solve.
    root_scores = weights[:, 0].copy()
    for charge in (0, 1, 2, 4, 8, 16, np.nanmax(weights) - np.nanmin(weights) + 1):
        weights[:, 0] = root_scores - charge
        heads = chu_liu_edmonds(weights)[0][1:]
        if heads.count(0) == 1:
            break
    return heads
