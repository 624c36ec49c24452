"""Time per epoch of a default delay line in Brian2: from summed input, and through every synapse.

    python experiments/brian_line_speed.py

Writes results/brian_line_speed.md in about 2 minutes.
"""

import time

import numpy as np
from common import MACHINE, parse_arguments, table, write_report

from brian_caputron import CaputronNetwork, SpikePatterns
from brian_caputron.engines.brian.engine import Brian2Engine

TRIALS, UNITS = 200, 100


def epoch(X, y, every_synapse):
    """Processor seconds for each trial after the first batch, times the trials; and the fitted layer."""
    model, times = CaputronNetwork([], epochs=1, backend=Brian2Engine(every_synapse), random_state=0), {}
    model.fit(X, y, progress=lambda done, total: times.update({total - done: time.process_time()}))
    timed = TRIALS - model.batch_size_
    return (times[0] - times[timed]) * TRIALS / timed, model.network_.layers[0]


def row(classes, duration):
    """Units fire at about 20 Hz, at rates that depend on the class and change twenty times in a trial."""
    rng, y = np.random.default_rng(0), np.arange(TRIALS) % classes
    rates = np.repeat(rng.uniform(14, 26, (classes, UNITS, 20)), duration // 20, axis=2) / 1000
    X = SpikePatterns.from_counts(rng.random((TRIALS, UNITS, duration)) < rates[y], dt=1)
    (slow, literal), (quick, summed) = epoch(X, y, True), epoch(X, y, False)
    np.testing.assert_allclose(summed.weights, literal.weights, atol=1e-9)
    return [
        classes,
        f"{duration} ms",
        len(summed.delays),
        f"{slow:.2f}",
        f"{quick:.2f}",
        f"{slow / quick:.1f}×",
    ]


if __name__ == "__main__":
    arguments = parse_arguments(__doc__)
    sizes = [(3, 100), (8, 1000)][: 1 if arguments.quick else None]
    write_report(
        arguments.out / "brian_line_speed.md",
        "# A delay line in Brian2",
        f"Processor seconds for an epoch of {TRIALS} trials of {UNITS} Poisson units, with {MACHINE}. Both "
        "ways gave the same weights.",
        table(
            ["Classes", "Trial", "Delays", "Every synapse", "Summed", "Speed-up"],
            [row(*own) for own in sizes],
        ),
    )
