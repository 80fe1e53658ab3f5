"""How far one system is ahead of another, when both the seeds and the sentences are a sample."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from ire2f_allennlp.scoring.significance import CONFIDENCE, Comparison

Seeds = Sequence[Sequence[Sequence[int]]]  # [seeds, 2, sentences]: the two sides of each F1


class Gain(NamedTuple):
    difference: float
    variances: list[tuple[float, float]]  # that add up to its own, each with its degrees of freedom

    @classmethod
    def between(cls, first: Seeds, second: Seeds) -> Gain:
        """Of the means over seeds. A system with one seed has no spread to count."""
        means, pulls, variances = [], [], []
        for seeds in first, second:
            correct, total = np.array(seeds, float).swapaxes(0, 1)  # [seeds, sentences] each
            whole = total.sum(1, keepdims=True).clip(min=1)
            scores = correct.sum(1, keepdims=True) / whole
            means.append(scores.mean())
            # What each sentence adds to the score, to first order.
            pulls.append(((correct - scores * total) / whole).mean(0))
            if len(scores) > 1:
                variances.append((scores.var(ddof=1) / len(scores), len(scores) - 1.0))
        if (sentences := len(pulls[0])) > 1:
            variances.append((sentences * (pulls[0] - pulls[1]).var(ddof=1), sentences - 1.0))
        return cls(float(means[0] - means[1]), variances)

    @classmethod
    def mean(cls, gains: Sequence[Gain]) -> Gain:
        count = len(gains)
        variances = [(own / count**2, degrees) for gain in gains for own, degrees in gain.variances]
        return cls(sum(gain.difference for gain in gains) / count, variances)

    def test(self) -> Comparison:
        """Two-sided, by Student's t with Welch and Satterthwaite's degrees of freedom."""
        variance = sum(own for own, _ in self.variances)
        if not variance:  # the same parses, or too few sentences to tell
            reach = math.inf if self.difference else 0.0
            return Comparison(self.difference, (-reach, reach), 1.0)
        degrees = variance**2 / sum(own**2 / degrees for own, degrees in self.variances)
        student, error = stats.t(degrees), math.sqrt(variance)
        reach = float(student.ppf((1 + CONFIDENCE) / 2)) * error
        interval = self.difference - reach, self.difference + reach
        return Comparison(self.difference, interval, 2 * student.sf(abs(self.difference) / error))
