"""A gain's interval, against Welch's test, the bootstrap and simulation."""

import numpy as np
import pytest
from scipy import stats

from ire2f_allennlp.grids.gains import Gain
from ire2f_allennlp.scoring.significance import compare


def seeds(random, words, chances):
    """[seeds, 2, sentences], from each seed's chance of a word being right."""
    return [[2 * random.binomial(words, chance), 2 * words] for chance in chances]


def test_where_sentences_are_alike_it_is_welchs_test():
    first, second = [80, 83, 81], [78, 79, 75, 80]
    sides = ([[[score] * 5, [100] * 5] for score in side] for side in (first, second))
    difference, interval, p_value = Gain.between(*sides).test()
    welch = stats.ttest_ind(np.divide(first, 100), np.divide(second, 100), equal_var=False)
    assert difference == pytest.approx(244 / 300 - 312 / 400)
    assert p_value == pytest.approx(welch.pvalue)
    assert interval == pytest.approx(tuple(welch.confidence_interval()))


def test_with_one_seed_it_is_the_paired_bootstrap():
    random = np.random.default_rng(0)
    words, ease = random.integers(1, 40, 800), random.uniform(0.5, 0.95, 800)
    first, second = seeds(random, words, [ease + 0.01]), seeds(random, words, [ease])
    first[0][1] = first[0][1] + random.integers(0, 4, 800)  # as when a graph has extra edges
    expected = compare(np.transpose(first[0]), np.transpose(second[0]))
    found = Gain.between(first, second).test()
    assert found.difference == pytest.approx(expected.difference)
    assert found.interval == pytest.approx(expected.interval, abs=3e-4)


def test_a_mean_over_corpora_covers_the_true_gain_and_is_not_far_too_wide():
    random, covered, errors, reaches = np.random.default_rng(1), 0, [], []
    for _ in range(200):
        gains = []
        for true_gain in (0.0, 0.02, 0.04):
            words = random.integers(1, 30, 100)
            sides = (random.normal(0.7 + own, 0.02, 3) for own in (true_gain, 0))
            gains.append(Gain.between(*(seeds(random, words, side) for side in sides)))
        difference, (low, high), _ = Gain.mean(gains).test()
        covered += low < 0.02 < high
        errors.append(difference - 0.02)
        reaches.append(high - difference)
    assert covered >= 0.94 * 200
    assert np.mean(reaches) < 1.4 * 1.96 * np.std(errors)


def test_with_nothing_to_go_by_nothing_is_significant():
    same = [[[2, 4], [4, 6]]]
    assert Gain.between(same, same).test() == (0, (0, 0), 1)
    assert Gain.between([[[4], [4]]], [[[2], [4]]]).test() == (0.5, (-np.inf, np.inf), 1)
