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
from brian_caputron.errors import TrainingWarning

SPACING, UNITS, TUNED = 0.1, 6, 2
TIMES = SPACING * np.arange(1, 601)
MODEL = CaputronRegressor([Recurrent(8)], epochs=8)


def smooth(rng, seconds):
    return gaussian_filter1d(rng.normal(size=3 * len(TIMES)), seconds / SPACING)[len(TIMES) : -len(TIMES)]


SERIES = {
    "Smooth, over 1 s": lambda rng: smooth(rng, 1),
    "Smooth, over 5 s": lambda rng: smooth(rng, 5),
    "Random walks": lambda rng: rng.normal(size=len(TIMES)).cumsum(),
    "Drift": lambda rng: rng.choice([-1, 1]) * TIMES ** rng.uniform(0.5, 2),
    "Periodic": lambda rng: np.sin(2 * np.pi * (TIMES / rng.uniform(2, 20) + rng.random())),
    "Steps": lambda rng: rng.normal(size=6)[np.searchsorted(np.sort(rng.choice(TIMES, 5)), TIMES)],
}


def standard(series):
    return (series - series.mean()) / series.std()


def decoded(drives, y, rng):
    """``drives`` are added to each unit's log rate."""
    counts = rng.poisson(SPACING * 20 * np.exp(drives))
    trains = [np.repeat(TIMES, own) - SPACING * rng.random(own.sum()) for own in counts]
    return decode_signal(SpikeStream(trains, TIMES), y, random_state=rng, model=MODEL)


def null_row(name, sets):
    found, draw = [], SERIES[name]
    for seed in range(sets):
        rng = np.random.default_rng([list(SERIES).index(name), seed])
        y, shared = standard(draw(rng)), standard(draw(rng))
        report = decoded(0.7 * np.outer(np.linspace(-1, 1, UNITS), shared), y, rng)
        naive = pearsonr(report.predicted, y, alternative="greater").pvalue
        found.append([report.p_value < 0.05, report.p_value < 0.01, naive < 0.05])
    return [name, sets, *np.sum(found, axis=0)]


def planted_row(name, effect, sets):
    found = []
    for seed in range(sets):
        rng = np.random.default_rng([len(SERIES), seed])
        y = standard(SERIES[name](rng))
        report = decoded(effect * np.outer(np.r_[1, -1, np.zeros(UNITS - TUNED)], y), y, rng)
        are_first = set(np.argsort(-report.importance)[:TUNED]) == set(range(TUNED))
        found.append([report.p_value < 0.05, are_first, report.error / report.chance_error])
    significant, ranked, ratios = np.transpose(found)
    return [name, effect, sets, int(significant.sum()), int(ranked.sum()), f"{np.median(ratios):.2f}"]


def main():
    arguments = parse_arguments(__doc__)
    (sets, few), started = (2, 1) if arguments.quick else (50, 10), time.process_time()
    nulls = [null_row(name, sets) for name in SERIES]
    nulls.append(["All", *np.sum([row[1:] for row in nulls], axis=0)])
    planted = [
        planted_row(name, effect, few)
        for name in ("Smooth, over 1 s", "Random walks", "Periodic")
        for effect in (0.3, 0.7)
    ]
    write_report(
        arguments.out / "signal_nulls.md",
        "# The p-value of `decode_signal`",
        f"`python experiments/signal_nulls.py` wrote this in {time.process_time() - started:.0f} processor "
        f"seconds, with {MACHINE}. Each set is made up: {TIMES[-1]:g} s of {UNITS} Poisson units at about "
        f"20 Hz, with a sample every {SPACING:g} s. All of `decode_signal` runs on it, but with a very small "
        f"model, `{MODEL}`, so that hundreds of sets are affordable. The default model is not measured.",
        "## Unrelated series",
        "The signal is one series. The units' log rates follow another of the same kind, drawn apart. "
        f"An exact test falls below 0.05 in {nulls[-1][1] / 20:g} of all sets on average, and seldom in over "
        f"{binom.isf(0.01, nulls[-1][1], 0.05):g}. The naive test is Pearson's, on the same estimates. "
        "Periods are drawn from 2 to 20 s. No test can tell two series of nearly one period from a code.",
        table(["Series", "Sets", "p < 0.05", "p < 0.01", "Naive test, p < 0.05"], nulls),
        "## Planted codes",
        f"{TUNED} units follow the signal: their log rates change by the effect for each standard deviation.",
        table(
            ["Signal", "Effect", "Sets", "p < 0.05", "Those two rank first", "Error over chance, median"],
            planted,
        ),
    )


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore", category=TrainingWarning):
        main()
