"""Whether one system is better than another on the same sentences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

TRIALS = 10_000
CONFIDENCE = 0.95
_DRAWS_AT_A_TIME = 1 << 22

# For each sentence, the two sides of its F1: twice the correct items, and gold and system items.
Counts = Sequence[tuple[int, int]]


class Comparison(NamedTuple):
    difference: float  # the first system's F1 less the second's
    interval: tuple[float, float]
    p_value: float


def compare(first: Counts, second: Counts) -> Comparison:
    """The p-value is two-sided, from swapping each sentence's two parses at random. The interval is
    from a paired bootstrap over sentences. Both are seeded.
    """
    # Sentences with the same counts are interchangeable, so only their number is drawn.
    kinds, sizes = np.unique(np.hstack([first, second]), axis=0, return_counts=True)
    kinds = kinds.astype(np.float64)
    random, observed = np.random.default_rng(0), _difference(sizes @ kinds)
    resampled, swapped = [], []
    for trials in np.array_split(range(TRIALS), 1 + TRIALS * len(sizes) // _DRAWS_AT_A_TIME):
        sample = random.multinomial(len(first), sizes / len(first), len(trials))
        resampled.append(_difference(sample @ kinds))
        swaps = random.binomial(sizes, 0.5, sample.shape)
        swapped.append(_difference((sizes - swaps) @ kinds + swaps @ np.roll(kinds, 2, 1)))
    low, high = np.quantile(np.hstack(resampled), [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    as_large = int((abs(np.hstack(swapped)) >= abs(observed) - 1e-12).sum())
    return Comparison(float(observed), (float(low), float(high)), (as_large + 1) / (TRIALS + 1))


def _difference(totals: np.ndarray) -> np.ndarray:
    """[..., 4] to [...]."""
    scores = totals[..., ::2] / totals[..., 1::2].clip(min=1)
    return scores[..., 0] - scores[..., 1]
