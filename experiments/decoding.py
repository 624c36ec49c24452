"""What decode costs, whether its p-value and its interval are honest, and whether it finds what was planted.

    python experiments/decoding.py     about 15 minutes on one core

It needs the spike data sets that spike_sets.py reads. Times are processor seconds.
"""

import resource
import time
from pathlib import Path

import decoding_trials as made_up
import numpy as np
from common import MACHINE, parse_arguments, table, write_report
from matplotlib.figure import Figure
from scipy.stats import binom
from spike_sets import patterns
from threadpoolctl import threadpool_limits

from brian_caputron import CaputronNetwork, Kernel, SpikePatterns, decode
from brian_caputron.decoding import linear
from brian_caputron.decoding.design import plan
from brian_caputron.decoding.jobs import Jobs
from brian_caputron.plots import COLOURS, decoding_figure, plot_confusion

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "decoding.png"
LINE = CaputronNetwork([], kernel=Kernel.normalized(30, 7.5), epochs=10)


def timed(work, *arguments, **options):
    started = time.process_time()
    return work(*arguments, **options), time.process_time() - started


def large_session(size):
    rng, y = np.random.default_rng(0), np.arange(size) % 4

    def trial(label):
        usual = np.repeat(np.arange(size), rng.poisson(20, size))
        tuned = np.repeat(np.arange(label, size // 5, 4), rng.poisson(1, size // 20))
        times = rng.uniform(0, 2000, len(usual)), rng.uniform(600, 900, len(tuned))
        return np.r_[usual, tuned], np.concatenate(times)

    return SpikePatterns.from_events(map(trial, y), size, 2000), y


def neuropixels(size):
    """It runs first, so that the process's peak memory is its own."""
    X, y = large_session(size)
    CaputronNetwork(epochs=1).fit(X[:20, :4], y[:20])  # loads the compiled code
    report, seconds = timed(decode, X, y, random_state=0)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    one_fit = timed(CaputronNetwork(random_state=0).fit, X, y)[1]
    return (
        f"{size} made-up units at 10 Hz, {size} trials of 2 s and four classes: {len(X.times):,} spikes. One "
        f"default fit took {one_fit:.0f} s, and the default `decode` {seconds:.0f} s, which is "
        f"{seconds / one_fit:.1f} fits. The process peaked at {gigabytes:.2f} GB. The model got "
        f"{report.accuracy:.1%}, and counts in the best window {report.window_accuracy:.1%}."
    )


def strip(report):
    """For the README, where the whole figure would fill the screen."""
    figure = Figure(figsize=(12, 3), layout="constrained")
    raster, confusion, course = figure.subplots(1, 3, width_ratios=(1.5, 1, 1.1))
    units, times = report.patterns[0]
    raster.plot(times, units, "|", color="black", markersize=1.5)
    raster.set(title=f"The spikes of one trial: a {report.labels[0]}", xlabel="Time (ms)", ylabel="Neuron")
    plot_confusion(report.labels[report.tested], report.predicted, ax=confusion)
    confusion.set_title(f"{report.accuracy:.0%} of held-out trials right")
    course.plot(
        report.times, 100 * report.time_course, color=COLOURS[0], linewidth=2, label="linear stand-in"
    )
    course.axhline(100 * report.chance, color="grey", linestyle="--", label="chance")
    course.set(
        title="When the object is known", xlabel="Spikes up to (ms)", ylabel="Accuracy (%)", ylim=(0, 100)
    )
    course.legend(frameon=False, loc="center right")
    for ax in (raster, course):
        ax.spines[["top", "right"]].set_visible(False)
    return figure


def it_cortex(picture, model):
    X, y, _ = patterns("it_cortex")
    positions = np.array(["lower", "middle", "upper"])[np.arange(len(y)) // 19 % 3]
    report, seconds = timed(decode, X, y, random_state=0, conditions=positions, model=model)
    decoding_figure(report).savefig(picture, dpi=150)
    strip(report).savefig(picture.with_stem("decoding_strip"), dpi=90)
    across = table(
        ["Trained at (row), tested at (%)", *report.conditions],
        np.c_[report.conditions, np.round(100 * report.across_conditions, 1)],
    )
    said = f"```text\n{report}\n```"
    return f"With the three positions as `conditions`, `decode` took {seconds:.0f} s:\n\n{said}\n\n{across}"


def null_sets(sets):
    rows = []
    for number, (name, make) in enumerate(made_up.NULLS.items()):
        significant = covered = refused = 0
        for seed in range(sets):
            session = make(np.random.default_rng([number, seed]))
            if (found := made_up.headline(**session, seed=seed)) is None:
                refused += 1
                continue
            p, (low, high), _ = found
            significant += p < 0.05
            covered += low <= 1 / (session["y"].max() + 1) <= high
        rows.append([name, significant, f"{covered} of {sets - refused}", refused])
    return table(["Session", "p < 0.05", "The interval holds chance", "Refused"], rows)


def power(sets):
    """The true accuracy is that of the folds' models on 2,000 new trials."""
    rows, fresh = [], np.arange(2000) % 2
    for effect in (0.1, 0.15, 0.2, 0.3):
        found = []
        for seed in range(sets):
            rng = np.random.default_rng(seed)
            y = made_up.mixed(rng)
            X = made_up.spikes(made_up.code(y, effect), rng)
            p, (low, high), folds = made_up.headline(X, y, seed=seed)
            roots, new = (
                np.sqrt(X.counts()),
                np.sqrt(rng.poisson(made_up.MEAN * np.exp(made_up.code(fresh, effect)))),
            )
            true = np.mean([made_up.nearest_mean(roots[train], y[train], new) == fresh for train, _ in folds])
            found.append([true, p < 0.05, made_up.refitting_p(X, y, folds, rng) < 0.05, low <= true <= high])
        accuracy, *counts = np.sum(found, axis=0)
        rows.append([effect, f"{100 * accuracy / sets:.0f}", *map(int, counts)])
    header = [
        "Effect",
        "True accuracy (%)",
        "`decode`: p < 0.05",
        "Refitting: p < 0.05",
        "The interval holds the truth",
    ]
    return table(header, rows)


def power_in_runs(sets):
    rows, effects = [], (0.15, 0.2, 0.3, 0.5)
    for name, (y, step) in made_up.ORDERS.items():
        rows.append([name])
        for effect in effects:
            generators = map(np.random.default_rng, range(sets))
            sessions = (
                made_up.spikes(made_up.code(y, effect) + made_up.walk(rng, step), rng) for rng in generators
            )
            found = (made_up.headline(X, y, seed=seed) for seed, X in enumerate(sessions))
            rows[-1].append(sum(own is not None and own[0] < 0.05 for own in found))
    return table(["Order", *(f"Effect {own}" for own in effects)], rows)


def timing(sets):
    y, bins, units = np.arange(80) % 2, np.arange(50), np.arange(10)[:, None]
    is_tuned = units % 2 == y[:, None, None]
    is_peak = bins // 5 == (units + 3 * y[:, None, None]) % 10
    codes = {
        "Rates, for 100 of 500 ms": 0.2 * is_tuned * (bins // 10 == 2),
        "The rate of one unit, throughout": 0.2 * is_tuned * (units == 0) + 0 * bins,
        "The order in which the units peak": 0.2 * is_peak,
        "The same, with peaks twice as high": 0.4 * is_peak,
    }
    rows = []
    for name, change in codes.items():
        counts = (np.random.default_rng(seed).poisson(0.2 + change) for seed in range(sets))
        reports = [
            decode(SpikePatterns.from_counts(own, 10), y, random_state=0, model=LINE) for own in counts
        ]
        means = 100 * np.mean([own.comparison.value for own in reports], axis=0)
        credited = sum("timing of the spikes adds" in own.to_dict()["summary"] for own in reports)
        rows.append([name, *(f"{own:.0f}" for own in means), f"{credited} of {sets}"])
    return table(["Code", "Model (%)", "Counts (%)", "Best window (%)", "Timing is credited"], rows)


def planted(repeats):
    """Real spikes with shuffled labels, and five units that gain a spike within 50 ms in one class."""
    X, found, lags = patterns("it_cortex")[0], 0, []
    for seed in range(repeats):
        rng = np.random.default_rng(seed)
        y, units = rng.permutation(len(X)) % 2, rng.choice(X.n_inputs, 5, replace=False)
        onset, events = rng.uniform(50, 400), []
        for (indices, times), label in zip(X, y, strict=True):
            added = np.repeat(units, rng.poisson(label, 5))
            events.append((np.r_[indices, added], np.r_[times, onset + rng.uniform(0, 50, len(added))]))
        own = SpikePatterns.from_events(events, X.n_inputs)
        result = linear.examine(own, plan(own, y, [0, 1], None, None, 1, 0), None, 0, Jobs(1))
        found += len(set(np.argsort(-result.importance.value)[:5]) & set(units))
        lags.append(result.times[result.moving_course.value.argmax()] - onset)
    return (
        "The trials of `it_cortex` get two classes at random. In one, five of the 132 units each gain one "
        f"spike on average, within the same 50 ms. In {repeats} draws, {found} of the {5 * repeats} units "
        f"were among the best five, and the best moving window ended {min(lags):.0f} to {max(lags):.0f} ms "
        "after those 50 ms began."
    )


def long_recording(units, trials):
    rng, rows, first = np.random.default_rng(0), [], None
    onsets = np.linspace(1, 3598, trials)
    for rate in (2, 20):
        trains = [np.sort(rng.uniform(0, 3600, 3600 * rate)) for _ in range(units)]
        runs = (timed(SpikePatterns.from_recording, trains, onsets, (-0.1, 0.5), "s") for _ in range(3))
        X, seconds = min(runs, key=lambda run: run[1])
        first = first or seconds
        spikes = (f"{count:,}" for count in (units * 3600 * rate, len(X.times)))
        rows.append([rate, *spikes, f"{seconds:.2f}", f"{seconds / first:.1f}"])
    return table(["Rate (Hz)", "Spikes recorded", "Spikes in trials", "Time (s)", "Ratio"], rows)


def main():
    arguments = parse_arguments(__doc__)
    quick = arguments.quick
    sets, few, units, trials = (4, 1, 20, 100) if quick else (200, 10, 500, 1000)
    write_report(
        arguments.out / "decoding.md",
        "# Decoding",
        f"From `experiments/decoding.py`, with {MACHINE}. Times are processor seconds on one thread.",
        "## A session of the size of Neuropixels",
        neuropixels(20 if quick else 600),
        "## IT cortex, from end to end",
        it_cortex(*((arguments.out / "decoding.png", LINE) if quick else (PICTURE, None))),
        "## Labels that mean nothing",
        f"Each row has {sets} made-up sessions of 80 trials and 20 Poisson units, with 199 shuffles. The "
        "folds, the test and the interval are `decode`'s. They see only held-out answers, so a cheap model "
        "gives those: the nearest class mean of the counts' roots. Drift is a random walk of each log rate. "
        f"An exact test falls below 0.05 in {sets / 20:g} sessions on average, and seldom in over "
        f"{binom.isf(0.01, sets, 0.05):g}. The interval is that of the balanced accuracy. It "
        "reaches chance by rule where p ≥ 0.05, so the table on power is the harder test of it.",
        null_sets(sets),
        "The test against drift was designed on sessions of these kinds, with other seeds.",
        "## Power",
        f"The same sessions and model, {sets // 2} to a cell. Each unit's log rate is higher for one class "
        "by the effect. The rival test fits all folds again for each of 199 shuffles.",
        power(sets // 2),
        f"Classes in runs must be told from drift too, which costs power. Of {sets // 4}, p < 0.05 in:",
        power_in_runs(sets // 4),
        "## The verdict on timing",
        "All of `decode`, with a given delay line, on 80 trials of ten Poisson units.",
        timing(few),
        "## Planted units and times",
        planted(few),
        "## A long recording",
        f"`from_recording` cuts {trials:,} trials of 600 ms from an hour of {units} Poisson units (best of "
        "three).",
        long_recording(units, trials),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
