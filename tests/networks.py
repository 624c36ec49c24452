"""Seeded random networks and data, which between them use every option of the dynamics and the rule."""

import numpy as np

from brian_caputron import CaputronClassifier, IntegrateAndFire, Kernel, SpikePatterns, TimeGrid

SAMPLES = 12


def random_problem(seed):
    """An unfitted model with given starting weights, its samples, and their labels."""
    rng = np.random.default_rng(seed)
    inputs, steps, dt = rng.integers(3, 25), rng.integers(8, 40), rng.choice([0.1, 15 / 49, 1.0])
    tau_m = steps * dt * rng.uniform(0.2, 1.5)
    kernel = Kernel(tau_m, tau_m * rng.uniform(0.1, 0.7), v0=rng.choice([1.0, 2.5]))
    single = seed % 7 == 6
    classes, size = (2 if single else rng.integers(2, 6)), (1, 1, 3, 6)[seed // 2 % 4]
    if seed % 2:
        counts = rng.integers(0, 4 * inputs, SAMPLES) * (np.arange(SAMPLES) != 3)  # one sample is empty
        events = [(rng.integers(0, inputs, n), rng.uniform(0, (steps - 1) * dt, n)) for n in counts]
        X = SpikePatterns.from_events(events, inputs)
    else:
        X = (
            rng.choice([0, 64, 128, 192, 255, 384, 768], (SAMPLES, inputs))
            * (np.arange(SAMPLES) != 3)[:, None]
        )
    weights = rng.normal(0.7, 1, ((1 if single else classes) * size, inputs)) * 8 / inputs / kernel.v0
    if len(weights) > 2:
        weights[1] = weights[0]  # a tie
        weights[-1] = -abs(weights[-1])  # an output that never rises
    model = CaputronClassifier.from_paper(
        "mnist",
        alpha=(0.3, 0.8, 1.0)[seed % 3],
        gamma=rng.choice(["equation", "authors"]),
        learning_rate=0.1,
        epochs=2,
        shuffle=False,
        initial_weights=weights,
        encoder=IntegrateAndFire(),
        kernel=kernel,
        grid=TimeGrid(steps, dt),
        neurons_per_class=size,
        margin=0.3 * (seed % 5 == 1),
        momentum=0.6 * (seed % 5 in (2, 3)),
        decay=seed % 4 == 3,
        winner_take_all=seed % 5 not in (3, 4),
        shunting=seed % 5 in (1, 4),
        readout="single" if single else "peak",
    )
    return model, X, np.arange(SAMPLES) % classes


def as_any_stochastic_learner(estimator):
    """The check that scikit-learn's own SGDClassifier and Perceptron are expected to fail."""
    return {"check_sample_weight_equivalence_on_dense_data": "The order of the trials shapes the weights."}
