"""How well CaputronCounter counts: embedded features, with noise and at other sizes, and spoken digits.

    python experiments/counting.py --data FOLDER

FOLDER holds spikes/fsdd_recordings.zip. It takes about five minutes.
"""

import os
import time
import tracemalloc
from dataclasses import replace

import numpy as np
from common import MACHINE, parse_arguments, table, write_report
from counting_tasks import LATE, EmbeddedFeatures
from matplotlib import pyplot as plt
from sklearn.linear_model import PoissonRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from spike_sets import patterns

from brian_caputron import CaputronCounter, SpikePatterns
from brian_caputron.plots import COLOURS

STANDARD = EmbeddedFeatures()
SIZES = {
    "50 inputs": {"inputs": 50},
    "2,000 inputs": {"inputs": 2000},
    "1 Hz": {"rate": 1},
    "100 inputs at 50 Hz": {"inputs": 100, "rate": 50},
    "Features of 5 ms": {"length": 5},
    "Features of 250 ms": {"length": 250},
    "30 features": {"features": 30},
    "5 s of background, 5 occurrences": {"background": 5000, "occurrences": 5},
    "0.2 occurrences": {"occurrences": 0.2},
}
NOISE = {
    "jitter": ("Jitter (SD in ms)", [0, 5, 10, 20, 40]),
    "lost": ("Share of spikes lost", [0, 0.1, 0.2, 0.3, 0.5]),
}


def fitted(X, y, seed):
    started = time.process_time()
    return CaputronCounter(random_state=seed).fit(X, y), time.process_time() - started


def timing(model):
    delays = len(model.network_.layers[0].delays)
    return f"{model.kernel_.tau_m:g} ms" + f", {delays} delays" * (delays > 1)


def measure(task, seed, train, test):
    """Exact counts and occurrences found, in %; the seconds of the fit; and the model."""
    X, counts, truth = task.draw(train + test, seed)
    model, seconds = fitted(X[:train], counts[:train, 0], seed)
    exact, found = (
        model.score(X[train:], counts[train:, 0]),
        task.found(model.detect(X[train:]), truth[train:]),
    )
    return 100 * exact, 100 * found, seconds, model


def standard_task(seeds, train, test):
    runs = [measure(STANDARD, seed, train, 2 * test) for seed in seeds]
    rows = [
        (seed, f"{exact:.1f}", f"{found:.1f}", f"{seconds:.1f}", timing(model))
        for seed, (exact, found, seconds, model) in zip(seeds, runs, strict=True)
    ]
    return table(["Seed", "Exact counts (%)", "Found (%)", "Fit (s)", "τm"], rows), runs[0][-1]


def an_hour(model, seconds):
    X = EmbeddedFeatures(background=1000 * seconds / 1.5, occurrences=seconds / 1.5)
    X, counts, _ = X.draw(1, seed=0)  # the same seed gives the same features
    tracemalloc.start()
    started = time.process_time()
    found = model.detect(X)
    took, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (
        f"Over one sample of {X.duration / 60_000:.0f} minutes and {len(X.times):,} spikes, `detect` of "
        f"seed 0 fired {len(found.times):,} times for {counts[0, 0]:,} occurrences. It took {took:.2f} s "
        f"and {peak / 1e6:.0f} MB, of which {4 * len(X.times) / 1e6:.0f} MB hold the input spikes' steps."
    )


def other_sizes(sizes, seeds, train, test):
    rows = []
    for name, change in sizes:
        runs = [measure(replace(STANDARD, **change), seed, train, test) for seed in seeds]
        exact, found, seconds = np.mean([run[:3] for run in runs], axis=0)
        picked = "; ".join(dict.fromkeys(timing(run[3]) for run in runs))
        rows.append((name, f"{exact:.1f}", f"{found:.1f}", f"{seconds:.1f}", picked))
    return table(["Changed", "Exact counts (%)", "Found (%)", "Fit (s)", "τm"], rows)


def noise(path, every, seeds, train, test):
    figure, axs = plt.subplots(1, 2, figsize=(8, 3), sharey=True, layout="constrained")
    tables = []
    for ax, (field, (label, levels)) in zip(axs, NOISE.items(), strict=True):
        tasks = [replace(STANDARD, **{field: level}) for level in levels[::every]]
        means = np.mean([[measure(task, seed, train, test)[:2] for task in tasks] for seed in seeds], axis=0)
        rows = []
        for name, values, colour, style in zip(
            ["Exact counts", "Found"], means.T, COLOURS, ["o-", "s--"], strict=False
        ):
            ax.plot(levels[::every], values, style, color=colour, label=name)
            rows.append([f"{name} (%)", *(f"{value:.1f}" for value in values)])
        ax.set(xlabel=label, ylim=(0, 103))
        ax.spines[["top", "right"]].set_visible(False)
        tables.append(table([label, *levels[::every]], rows))
    axs[0].set_ylabel("New samples (%)")
    axs[0].legend(frameon=False)
    figure.savefig(path, dpi=100)
    return tables


def digit_strings(X, digits, pool, samples, rng):
    """Three to seven recordings in a row, each after a pause of 50 to 200 ms; and each digit's count."""
    events, counts = [], []
    for _ in range(samples):
        chosen = rng.choice(pool, rng.integers(3, 8))
        words = X[chosen]
        lengths = np.array([times.max(initial=0) for _, times in words])
        onsets = np.cumsum(rng.uniform(50, 200, len(chosen)) + lengths) - lengths
        events.append((words.indices, words.times + np.repeat(onsets, np.diff(words.offsets))))
        counts.append(np.bincount(digits[chosen], minlength=10))
    return SpikePatterns.from_events(events, X.n_inputs), np.array(counts)


def poisson_regression(X, y):
    """Cross-validation picks the penalty, and whether to take the counts' roots or logarithms."""
    steps = [("form", FunctionTransformer()), ("scale", StandardScaler())]
    model = Pipeline([*steps, ("fit", PoissonRegressor(solver="newton-cholesky"))])
    grid = {"form__func": [None, np.sqrt, np.log1p], "fit__alpha": np.logspace(-5, 0, 6)}
    return GridSearchCV(model, grid, scoring="neg_mean_poisson_deviance", cv=3).fit(X.counts(), y)


def spoken_digits(counted, train, test):
    X, labels, ((train_takes, test_takes),) = patterns("spoken_digits")
    digits, rng = labels.astype(int), np.random.default_rng(0)
    X_train, y_train = digit_strings(X, digits, train_takes, train, rng)
    X_test, y_test = digit_strings(X, digits, test_takes, test, rng)
    figures, rows = [], []
    for digit in counted:
        y, wanted = y_train[:, digit], y_test[:, digit]
        model, seconds = fitted(X_train, y, seed=0)
        rates = poisson_regression(X_train, y).predict(X_test.counts())
        # A Poisson mean becomes a count as its mode or by rounding. The rival gets the better of the two.
        rival = max(np.floor(rates), np.round(rates), key=lambda counts: np.mean(counts == wanted))
        answers = np.array([model.predict(X_test), rival, np.full(test, np.bincount(y).argmax())])
        figures.append(
            [*100 * (answers == wanted).mean(axis=1), *abs(answers - wanted)[:2].mean(axis=1), seconds]
        )
        rows.append([digit, timing(model)])
    header = [
        "Digit",
        "τm",
        "Counter (%)",
        "Poisson (%)",
        "Commonest count (%)",
        "Counter's error",
        "Poisson's error",
    ]
    lines = zip([*rows, ["Mean", ""]], [*figures, np.mean(figures, axis=0)], strict=True)
    rows = [[*row, *map(format, own, [".1f"] * 3 + [".2f"] * 2 + [".1f"])] for row, own in lines]
    return table([*header, "Fit (s)"], rows)


def main():
    arguments = parse_arguments(__doc__, data=(None, "the folder of the published data"))
    os.environ["BRIAN_CAPUTRON_DATA"], quick = str(arguments.data), arguments.quick
    train, test = (60, 20) if quick else (500, 500)
    seeds, few = (range(1), range(1)) if quick else (range(5), range(2))
    measure(STANDARD, 0, 30, 5)  # compiles
    standard, model = standard_task(seeds, train, test)
    write_report(
        arguments.out / "counting.md",
        "# Counting",
        f"From `experiments/counting.py`, with {MACHINE}. Times are CPU seconds on one core, after "
        "compiling. Every model is `CaputronCounter(random_state=seed)`; τm is what it picked.",
        "## Embedded features",
        "500 inputs fire at 5 Hz. Ten fixed patterns of 50 ms, at the same rate, are each put into 1 s of "
        "background a Poisson number of times, once on average. The counter is given the count of one of "
        f"them in {train} samples, and tested on {2 * test:,} new ones. An occurrence is found if a spike "
        f"of its own comes within it, or within {LATE:g} ms of its end.",
        standard,
        an_hour(model, 60 if quick else 3600),
        "## Jitter and lost spikes",
        "The noise is in training and test. A lost spike gives way to one of a random input. Means of "
        f"{len(few)} seeds, with {test} new samples each.",
        *noise(arguments.out / "counting.png", 4 if quick else 1, few, train, test),
        "![Exact counts and occurrences found, against jitter and lost spikes](counting.png)",
        "## Other sizes",
        "One change at a time from the task above; seeds and samples as for the noise.",
        other_sizes(list(SIZES.items())[: 1 if quick else None], few, train, test),
        "## Spoken digits",
        "Strings of three to seven recordings of the Free Spoken Digit Dataset (Zohar Jackson and others), "
        f"through the cochlea of `spike_sets.py`. {2 * train:,} strings of the training takes train, and "
        f"{2 * test:,} of the test takes test. Each digit is counted by a model of its own. The rival is a "
        "Poisson regression on each input's spike count, tuned by cross-validation on the training "
        "strings. The shares are of exact counts, and an error is the mean absolute one. The counter's "
        "defaults were chosen on digits 1, 3, 7 and 9 of the training takes. "
        "Trying delays with every τm was added after one look at these test strings, which gave a mean of "
        "81.7%.",
        spoken_digits(range(1 if quick else 10), 2 * train, 2 * test),
    )


if __name__ == "__main__":
    main()
