import math

import numpy as np
import pytest
from scipy.integrate import quad

from brian_caputron.learning.paper_rule import Rule
from brian_caputron.learning.peak_loss import loss

RNG = np.random.default_rng(0)
WEIGHTS, K_MAX, SIGNS = RNG.normal(size=(3, 5)), RNG.random((3, 5)), np.array([-1.0, 1.0, 0.0])


def caputo_derivative(j, i, alpha):
    """Equation 10 by quadrature, with ∂E/∂w taken from Equation 3 by finite differences."""
    low, high = WEIGHTS[j].min(), WEIGHTS[j, i]
    is_target = SIGNS[j] < 0

    def slope(w):
        peaks = (-50 if is_target else 50) + K_MAX[j, i] * np.array([w - 0.01, w + 0.01])
        return np.diff(loss(peaks, is_target))[0] / 0.02

    if high == low or SIGNS[j] == 0:
        return 0.0
    return quad(slope, low, high, weight="alg", wvar=(0, -alpha))[0] / math.gamma(1 - alpha)


@pytest.mark.parametrize("alpha", [0.05, 0.5, 0.8, 0.947])
def test_update_is_the_caputo_derivative(alpha):
    expected = [[-0.1 * caputo_derivative(j, i, alpha) for i in range(5)] for j in range(3)]
    np.testing.assert_allclose(Rule(alpha).update(WEIGHTS, K_MAX, SIGNS, 0.1), expected, atol=1e-10)


def test_the_authors_step_is_larger_by_a_ratio_of_gammas():
    equation, authors = (
        Rule(0.8, gamma).update(WEIGHTS, K_MAX, SIGNS, 1) for gamma in ("equation", "authors")
    )
    np.testing.assert_allclose(authors, equation * 3.9432, rtol=1e-4)


@pytest.mark.parametrize("gamma", ["equation", "authors"])
def test_order_one_is_gradient_descent(gamma):
    np.testing.assert_allclose(
        Rule(1, gamma).update(WEIGHTS, K_MAX, SIGNS, 0.1), -0.1 * SIGNS[:, None] * K_MAX
    )


def test_the_limit_is_gradient_descent_except_at_each_minimum():
    near, at = (Rule(alpha).update(WEIGHTS, K_MAX, SIGNS, 1) for alpha in (1 - 1e-8, 1))
    lowest = WEIGHTS.min(axis=1, keepdims=True) == WEIGHTS
    np.testing.assert_allclose(near[~lowest], at[~lowest], rtol=1e-6)
    assert not near[lowest].any()


def test_loss_has_the_three_cases_of_equation_3():
    peaks, is_target = np.array([0.25, 1.5, 1.5, 0.25]), np.array([True, False, True, False])
    assert loss(peaks, is_target).tolist() == [0.75, 0.5, 0, 0]


@pytest.mark.parametrize(
    ("rule", "peaks", "target", "signs"),
    [
        (Rule(1), [0.5, 1.0, 0.99], 0, [-1, 1, 0]),
        (Rule(1), [1.0, 0.2, 0.0], 0, [0, 0, 0]),
        (Rule(1), [0.0, 0.2], 0, [0, 0]),
        (Rule(1), [1.2], -1, [1]),
        (Rule(1, margin=0.25), [1.2, 0.75, 0.7], 0, [-1, 1, 0]),
        (Rule(1, neurons_per_class=2), [0.3, 0.6, 1.1, 1.1], 0, [0, -1, 1, 0]),
    ],
)
def test_signs(rule, peaks, target, signs):
    assert rule.objective.signs(np.array(peaks), target).tolist() == signs
