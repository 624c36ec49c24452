"""Whether decode_signal finds nothing in unrelated slow series, and finds the codes that were planted.

python experiments/signal_nulls.py     about 3 minutes on one core
"""

import time
import warnings

import numpy as np
from common import MACHINE, parse_arguments, table, write_report
from scipy.ndimage import gaussian_filter1d
from scipy.stats import binom, pearsonr

from brian_caputron import CaputronRegressor, Recurrent, SpikeStream, decode_signal
from brian_caputron.decoding.signals.chance import p_value
from brian_caputron.errors import TrainingWarning

SPACING, UNITS, TUNED = 0.1, 6, 2
TIMES = SPACING * np.arange(1, 601)
MODEL = CaputronRegressor([Recurrent(8)], epochs=8)


def smooth(rng, seconds):
    return gaussian_filter1d(rng.normal(size=3 * len(TIMES)), seconds / SPACING)[len(TIMES) : -len(TIMES)]


def periodic(rng, shortest, longest):
    return np.sin(2 * np.pi * (TIMES / rng.uniform(shortest, longest) + rng.random()))


SERIES = {
    "Smooth, over 1 s": lambda rng: smooth(rng, 1),
    "Smooth, over 5 s": lambda rng: smooth(rng, 5),
    "Random walks": lambda rng: rng.normal(size=len(TIMES)).cumsum(),
    "Drift": lambda rng: rng.choice([-1, 1]) * TIMES ** rng.uniform(0.5, 2),
    "Periodic": lambda rng: periodic(rng, 2, 20),
    "Steps": lambda rng: rng.normal(size=6)[np.searchsorted(np.sort(rng.choice(TIMES, 5)), TIMES)],
}
PAIRS = {name: (draw, draw) for name, draw in SERIES.items()} | {
    "Periodic, 2 to 6 s against 7 to 20 s": (
        lambda rng: periodic(rng, 2, 6),
        lambda rng: periodic(rng, 7, 20),
    )
}


def standard(series):
    return (series - series.mean()) / series.std()


def decoded(drives, y, rng):
    """``drives`` are added to each unit's log rate."""
    counts = rng.poisson(SPACING * 20 * np.exp(drives))
    trains = [np.repeat(TIMES, own) - SPACING * rng.random(own.sum()) for own in counts]
    return decode_signal(SpikeStream(trains, TIMES), y, random_state=rng, model=MODEL)


def are_significant(report):
    """The model's estimates, and by the same test the linear decoder's."""
    linear = p_value(report.signal, report.linear_predicted[:, None], report.folds, report.gap)
    return [report.p_value < 0.05, linear < 0.05]


def null_row(name, sets):
    found = []
    for seed in range(sets):
        rng = np.random.default_rng([list(PAIRS).index(name), seed])
        y, shared = (standard(draw(rng)) for draw in PAIRS[name])
        report = decoded(0.7 * np.outer(np.linspace(-1, 1, UNITS), shared), y, rng)
        naive = pearsonr(report.linear_predicted, y, alternative="greater").pvalue
        found.append([*are_significant(report), naive < 0.05])
    return [name, sets, *np.sum(found, axis=0)]


def planted_row(name, sets):
    found = []
    for seed in range(sets):
        rng = np.random.default_rng([len(PAIRS), seed])
        y = standard(SERIES[name](rng))
        report = decoded(0.7 * np.outer(np.r_[1, -1, np.zeros(UNITS - TUNED)], y), y, rng)
        are_first = set(np.argsort(-report.importance)[:TUNED]) == set(range(TUNED))
        found.append([*are_significant(report), are_first])
    return [name, sets, *np.sum(found, axis=0)]


def main():
    arguments = parse_arguments(__doc__)
    (sets, few), started = (2, 1) if arguments.quick else (30, 10), time.process_time()
    nulls = [null_row(name, sets) for name in PAIRS]
    nulls.append(["All", *np.sum([row[1:] for row in nulls], axis=0)])
    planted = [planted_row(name, few) for name in ("Smooth, over 1 s", "Random walks", "Periodic")]
    header = ["Series", "Sets", "Model, p < 0.05", "Linear, p < 0.05"]
    write_report(
        arguments.out / "signal_nulls.md",
        "# The p-value of `decode_signal`",
        f"`python experiments/signal_nulls.py` wrote this in {time.process_time() - started:.0f} processor "
        f"seconds, with {MACHINE}. Each set is made up: {TIMES[-1]:g} s of {UNITS} Poisson units at about "
        f"20 Hz, with a sample every {SPACING:g} s. All of `decode_signal` runs on it, but with a very small "
        f"model, `{MODEL}`, so that hundreds of sets are affordable. The default model is not measured. A "
        "weak model seldom fools a test, so the linear decoder's estimates are put to the same one.",
        "## Unrelated series",
        "The signal is one series. The units' log rates follow another of the same kind, drawn apart. "
        f"An exact test falls below 0.05 in {nulls[-1][1] / 20:g} of all sets on average, and seldom in over "
        f"{binom.isf(0.01, nulls[-1][1], 0.05):g}. The naive test is Pearson's, on the linear estimates.",
        table([*header, "Naive test, p < 0.05"], nulls),
        "Periods are drawn from 2 to 20 s, unless stated. Some pairs then keep nearly in step for the whole "
        "recording, which no test can tell from a code.",
        "## Planted codes",
        f"{TUNED} units follow the signal: their log rates change by 0.7 for each standard deviation.",
        table([*header, "Those two rank first"], planted),
    )


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore", category=TrainingWarning):
        main()
