from itertools import product

import numpy as np

from graphwright.graph_tools.forecasting.scoring import Score, best_set, score


def test_the_set_is_nearly_the_best_of_all_subsets():
    subsets = np.array(list(product((0, 1), repeat=8)))
    sizes = subsets.sum(axis=1)[:, None] + subsets.sum(axis=1)
    f1 = np.where(sizes, 2 * subsets @ subsets.T / np.maximum(sizes, 1), 1)
    for chances in np.random.default_rng(0).random((50, 8)):
        expected = f1 @ np.where(subsets, chances, 1 - chances).prod(axis=1)
        assert expected[(2 ** (7 - best_set(chances))).sum()] > expected.max() - 0.01


def test_the_set_takes_unlikely_nodes_when_there_are_many_and_none_when_nobody_is_expected():
    assert len(best_set(np.full(100, 0.2))) == 100
    assert len(best_set(np.full(100, 0.0001))) == 0


def test_scores():
    known, predicted, actual = np.array([1, 2]), np.array([1, 2, 3, 4]), np.array([2, 3])
    assert score(known, predicted, actual) == Score(0.5, 1, 2 / 3, 0.5, 4, 2)
    assert score(known, known, known).change_f1 is None
