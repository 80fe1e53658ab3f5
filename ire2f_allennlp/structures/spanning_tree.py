"""The best single-rooted tree, which may be non-projective."""

import numpy as np
from ufal.chu_liu_edmonds import chu_liu_edmonds


def best_trees(scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """[batch, dependent, head] scores and each sentence's words, to [batch, nodes] heads.

    Self-loops and padded heads must already score lowest. ROOT and padding get head 0.
    """
    position = np.arange(scores.shape[1])
    is_word = (position > 0) & (position <= lengths[:, None])
    heads = scores.argmax(-1) * is_word
    # Most often each word's best head already makes a tree, and so the best one.
    for row in np.flatnonzero(~_are_trees(heads, is_word)):
        nodes = lengths[row] + 1
        heads[row, 1:nodes] = _spanning_tree(scores[row, :nodes, :nodes])
    return heads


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
