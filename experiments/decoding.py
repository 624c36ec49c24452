"""What decode costs, whether its p-value is honest, and whether it finds what was planted.

    python experiments/decoding.py     about 10 minutes on one core

It needs the spike data sets that spike_sets.py reads. Times are CPU seconds.
"""

import time
from pathlib import Path

import numpy as np
from common import MACHINE, parse_arguments, table, write_report
from matplotlib.figure import Figure
from scipy.stats import binom
from spike_sets import SETS, patterns

from brian_caputron import SpikePatterns, decode
from brian_caputron.decoding import linear, ridge
from brian_caputron.decoding.counts import predict_from_counts
from brian_caputron.decoding.folds import Fold, stratified_folds
from brian_caputron.decoding.permutations import p_value
from brian_caputron.decoding.report import halfway_time
from brian_caputron.plots import COLOURS, decoding_figure, plot_confusion

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "decoding.png"


def timed(work, *arguments, **options):
    started = time.process_time()
    return work(*arguments, **options), time.process_time() - started


def numbered(y):
    return np.unique(y, return_inverse=True)[1]


def examine(X, y, folds=None):
    """The part of decode that gives the p-value, the importance and the time course."""
    folds = folds or stratified_folds(5, y, None, 0)
    return linear.examine(X, y, None, folds, 999, np.random.default_rng(0), 1, lambda steps: None)


def strip(report):
    """For the README, where the whole figure would fill the screen."""
    figure = Figure(figsize=(12, 3), layout="constrained")
    raster, confusion, course = figure.subplots(1, 3, width_ratios=(1.5, 1, 1.1))
    units, times = report.patterns[0]
    raster.plot(times, units, "|", color="black", markersize=1.5)
    raster.set(title=f"The spikes of one trial: a {report.labels[0]}", xlabel="Time (ms)", ylabel="Neuron")
    plot_confusion(report.labels[report.tested], report.predicted, ax=confusion)
    confusion.set_title(f"{report.accuracy:.0%} of held-out trials right")
    course.plot(report.times, 100 * report.time_course, color=COLOURS[0], linewidth=2, label="linear decoder")
    course.axhline(100 * report.chance, color="grey", linestyle="--", label="chance")
    course.set(
        title="When the object is known", xlabel="Spikes up to (ms)", ylabel="Accuracy (%)", ylim=(0, 100)
    )
    course.legend(frameon=False, loc="center right")
    for ax in (raster, course):
        ax.spines[["top", "right"]].set_visible(False)
    return figure


def whole_decode(picture):
    X, y, _ = patterns("it_cortex")
    decode(X[::7], y[::7], random_state=0, cv=2)  # loads the compiled code
    report, seconds = timed(decode, X, y, random_state=0)
    decoding_figure(report).savefig(picture, dpi=90)
    strip(report).savefig(picture.with_stem("decoding_strip"), dpi=90)
    return f"`decode` with its defaults took {seconds:.0f} s, and said:\n\n```text\n{report}\n```"


def stand_ins(names):
    rows = []
    for name in names:
        X, y, folds = patterns(name)
        y, folds, counts = numbered(y), [Fold(*fold) for fold in folds], X.counts()
        found, seconds = timed(examine, X, y, folds)
        hits = np.concatenate([predict_from_counts(counts, y, None, own, 0) == y[own.test] for own in folds])
        scores = (f"{100 * score:.1f}" for score in (hits.mean(), found.time_course[-1]))
        rows.append([f"`{name}`", *scores, f"{found.linear_trials:,} of {len(y):,}", f"{seconds:.1f}"])
    return table(["Set", "Count decoder (%)", "Linear decoder (%)", "Its trials", "Its time (s)"], rows)


def shuffled_labels(sets):
    X, y, _ = patterns("it_cortex")
    y, rng = numbered(y), np.random.default_rng(0)
    *_, kernel = ridge.Features(X).kernels()
    blocks = np.arange(len(y)) // 19  # the trials of one object at one position, which resemble one another

    def by_block():
        return rng.permutation(y[::19])[blocks]

    cases = {
        "Shuffled": (lambda: rng.permutation(y), None),
        "Shuffled, with classes of 6 to 1": (lambda: rng.permutation(y == 0).astype(int), None),
        "Shuffled within 7 groups": (
            lambda: rng.permuted(y.reshape(-1, 7), axis=0).ravel(),
            np.arange(399) % 7,
        ),
        "Drawn for each of 21 blocks, given as `groups`": (by_block, blocks),
        "The same without `groups`, which is a mistake": (by_block, None),
    }
    rows = []
    for case, (draw, groups) in cases.items():
        weights = ridge.held_out_weights(kernel, groups)
        p = np.array([p_value(weights, draw(), groups, 999, rng) for _ in range(sets)])
        rows.append([case, f"{np.sum(p < 0.05)} of {sets}", f"{np.median(p):.2f}"])
    return table(["Labels", "p < 0.05", "Median p"], rows)


def planted(repeats):
    """Real spikes with shuffled labels, and five units that gain spikes within 50 ms in one class."""
    X, _, _ = patterns("it_cortex")
    rows = []
    for extra in (0.5, 1, 2):
        found, lags = [], []
        for seed in range(repeats):
            rng = np.random.default_rng(seed)
            y, units = rng.permutation(len(X)) % 2, rng.choice(X.n_inputs, 5, replace=False)
            onset, events = rng.uniform(50, 400), []
            for (indices, times), label in zip(X, y, strict=True):
                added = np.repeat(units, rng.poisson(extra * label, 5))
                events.append((np.r_[indices, added], np.r_[times, onset + rng.uniform(0, 50, len(added))]))
            result = examine(SpikePatterns.from_events(events, X.n_inputs), y)
            found.append(len(set(np.argsort(-result.importance)[:5]) & set(units)))
            halfway = halfway_time(result.times, result.time_course, 0.5, len(y))
            if result.p_value < 0.05 and halfway is not None:
                lags.append(halfway - onset)
        span = f"{min(lags):.0f} to {max(lags):.0f}" if lags else ""
        rows.append([extra, f"{sum(found)} of {5 * repeats}", f"{len(lags)} of {repeats}", span])
    header = ["Spikes added to a unit", "Planted units among the best five", "A time is given", "Time (ms)"]
    return table(header, rows)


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
    cutting = table(["Rate (Hz)", "Spikes recorded", "Spikes in trials", "Time (s)", "Ratio"], rows)
    rows = []
    for size in (trials, 4 * trials):
        X = SpikePatterns.from_recording(trains, np.linspace(1, 3598, size), (0, 0.25), "s")
        rows.append([f"{size:,}", f"{timed(examine, X, np.arange(size) % 8)[1]:.0f}"])
    return cutting, table(["Trials", "Time (s)"], rows)


def main():
    arguments = parse_arguments(__doc__)
    quick = arguments.quick
    sets, repeats, units, trials = (5, 1, 20, 100) if quick else (100, 10, 500, 1000)
    cutting, examining = long_recording(units, trials)
    write_report(
        arguments.out / "decoding.md",
        "# Decoding",
        f"From `experiments/decoding.py`, with {MACHINE}. Times are CPU seconds on one thread.",
        "## IT cortex, from end to end",
        whole_decode(arguments.out / "decoding.png" if quick else PICTURE),
        "## The count decoder and the linear decoder",
        "The count decoder is the rival. The linear decoder gives the p-value, the importance and the time "
        "course, and its time is for all three. Both run on each set's own folds.",
        stand_ins(["it_cortex"] if quick else SETS),
        "## Labels that mean nothing",
        "The spikes are those of `it_cortex`, and each p-value has 999 permutations. An exact test falls "
        "below 0.05 in 5 of 100 sets on average, and in more than 10 with a chance of "
        f"{binom.sf(10, 100, 0.05):.0%}.",
        shuffled_labels(sets),
        "## Planted units and times",
        "The trials of `it_cortex` get two classes at random. In one, five of the 132 units gain a Poisson "
        f"number of spikes within the same 50 ms. Units and times are drawn {repeats} times. The time "
        "reported is that of the summary, counted from the start of those 50 ms.",
        planted(repeats),
        "## A long recording",
        f"`from_recording` cuts {trials:,} trials of 600 ms from an hour of {units} Poisson units (best of "
        "three).",
        cutting,
        f"The linear decoder, on {units} units at 20 Hz, trials of 250 ms and eight classes:",
        examining,
    )


if __name__ == "__main__":
    main()
