"""Recurrent layers: does the fractional factor help them, and do their firing rates stay sane?

    python experiments/loops.py

Writes results/loops.md in about three minutes on one core.
"""

import numpy as np
import spike_sets
from common import parse_arguments, table, write_report
from fair_test_depth import compare
from threadpoolctl import threadpool_limits

from brian_caputron import CaputronNetwork, Recurrent
from brian_caputron.engines.fast.engine import FastEngine
from brian_caputron.estimators.base import inputs_of
from brian_caputron.model.record import Keep
from brian_caputron.spikes.inputs import Raster

RATES, EPOCHS, LONGER, SHOWN = (0.04, 0.08, 0.15, 0.3), 4, 10, 50


def firing(model, X, repeats):
    """Spikes per neuron and 100 steps, in each tenth of a trial that holds so many samples end to end."""
    network, steps = model.network_, model.grid_.steps
    sample, inputs, at = inputs_of(model, X[: SHOWN * repeats]).listed()
    joined = Raster.of(sample // repeats, inputs, at + steps * (sample % repeats), (SHOWN, network.n_inputs))
    long = Raster(*joined.arrays, joined.n_inputs, np.full(SHOWN, LONGER * steps))
    fired = FastEngine().run(network, long, Keep.SPIKES).spikes[0]
    return 100 * np.bincount(fired.steps // steps, minlength=LONGER) / (SHOWN * steps * fired.n_inputs)


def rates_of(name, seeds, epochs):
    X, y, ((train, _), *_) = spike_sets.patterns(name)
    shown = X[np.random.default_rng(0).permutation(train)]
    models = [
        CaputronNetwork([Recurrent(128)], epochs=epochs, random_state=seed).fit(X[train], y[train])
        for seed in seeds
    ]
    driven, left = (np.array([firing(own, shown, repeats) for own in models]) for repeats in (LONGER, 1))
    spans = (f"{own.min():.1f} to {own.max():.1f}" for own in (driven[:, 0], driven[:, -1], left[:, -1]))
    return [f"`{name}`", *spans]


def main():
    arguments = parse_arguments(__doc__)
    seeds, epochs = (range(1), 1) if arguments.quick else (range(3), None)
    rates = [rates_of(name, seeds, epochs) for name in ("braille", "spoken_digits")]
    settings = {"hidden": [Recurrent(128)], "epochs": 1 if arguments.quick else EPOCHS}
    write_report(
        arguments.out / "loops.md",
        "# Recurrent layers",
        "Written by `python experiments/loops.py`, for `Recurrent(128)`.",
        "## Firing rates",
        f"Spikes per neuron in 100 steps, from the lowest to the highest of {len(seeds)} seeds. A trained "
        f"network runs for {LONGER} times a trial's length: on one sample after another, or on one sample "
        "and then on silence. 100 would be a loop that has run away.",
        table(["Set", "First sample", "Tenth sample", "After nine trials of silence"], rates),
        "## The fractional factor",
        f"The method is that of [the test in depth](fair_test_depth.md), with {EPOCHS} epochs and the rates "
        f"{', '.join(map(str, RATES))}.",
        table(
            ["Data", "α", "Rate", "Test accuracy (%)", "After one epoch"],
            compare("spoken_digits", settings, arguments, RATES),
        ),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
