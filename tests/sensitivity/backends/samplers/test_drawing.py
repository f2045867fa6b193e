from collections import Counter

import numpy as np
import pytest
import torch

from sensitivity.backends.samplers.drawing import candidates, draw


@pytest.mark.parametrize(
    ("top_k", "top_p", "expected"),
    [
        (0, 1.0, [0.1, 0.4, 0, 0.2, 0.3]),
        (99, 1.0, [0.1, 0.4, 0, 0.2, 0.3]),
        (2, 1.0, [0, 4 / 7, 0, 0, 3 / 7]),
        (0, 0.75, [0, 4 / 9, 0, 2 / 9, 3 / 9]),
        (3, 0.75, [0, 4 / 7, 0, 0, 3 / 7]),
        (0, 1e-9, [0, 1, 0, 0, 0]),
    ],
)
def test_draws_follow_the_truncated_probabilities(top_k, top_p, expected):
    (tokens,), (weights,) = candidates(torch.tensor([[0.1, 0.4, 0, 0.2, 0.3]]).log(), top_k, top_p)
    keys = np.random.default_rng(0).integers(2**63, size=4000).tolist()
    counts = Counter(draw(tokens, weights, key) for key in keys)
    assert [counts[token] / 4000 for token in range(5)] == pytest.approx(expected, abs=0.025)
    assert all(expected[token] for token in counts)


def test_a_draw_does_not_depend_on_the_order_of_the_candidates():
    tokens, weights = np.arange(50), np.random.default_rng(0).random(50)
    for key in range(50):
        assert draw(tokens, weights, key) == draw(tokens[::-1], weights[::-1], key)
