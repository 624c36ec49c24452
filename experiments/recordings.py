"""The default CaputronNetwork on six sets of spike trains, beside a careful analyst.

    python experiments/recordings.py

Writes results/recordings.md in about 6 minutes on one core. spike_sets.py says where the files must be.
"""

import time
from collections import Counter

import numpy as np
import spike_sets
from common import MACHINE, parse_arguments, table, write_report
from threadpoolctl import threadpool_limits

from brian_caputron import CaputronNetwork, SpikePatterns

CREDIT = """| Set | What | By |
| --- | --- | --- |
| `it_cortex` | 132 units of macaque inferior temporal cortex; 7 objects | Zhang, Meyers, Bichot, Serre, \
Poggio and Desimone (2011) |
| `auditory_cortex` | 51 cells of auditory cortex; 18 sounds | Szabó and Barthó (2021) |
| `touch` | 78 inputs of an event-based skin; 36 objects | Gu, Sng, Taunyazov and Soh (2020) |
| `spoken_digits` | The Free Spoken Digit Dataset through a model cochlea of 64 channels | Zohar Jackson and \
contributors |
| `braille` | 12 taxels that slide over 7 Braille letters | Müller-Cleve and others (2022) |
| `yin_yang` | Points of a figure as five spike times; synthetic | Kriener, Göltz and Petrovici (2022) |"""


def fits(X, y, folds, seeds):
    """For each seed and fold: the accuracy in %, the processor's seconds, and the model."""
    for seed in seeds:
        for train, test in folds:
            started = time.process_time()
            model = CaputronNetwork(random_state=seed).fit(X[train], y[train])
            took = time.process_time() - started
            yield 100 * model.score(X[test], y[test]), took, model


def measure(name, seeds, quick):
    X, y, folds = spike_sets.patterns(name)
    folds = [(train[:: len(train) // 100], test) for train, test in folds[:1]] if quick else folds
    accuracies, times, models = zip(*fits(X, y, folds, seeds), strict=True)
    by_seed = np.reshape(accuracies, (len(seeds), -1)).mean(axis=1)
    print(name, by_seed, *(model.summary_ for model in models), sep="\n", flush=True)
    shapes = Counter(map(shape_of, models)).most_common()
    return [
        f"`{name}`",
        f"**{by_seed.mean():.2f}** ({by_seed.min():.1f} to {by_seed.max():.1f})",
        f"{spike_sets.careful_analyst(X, y, folds):.1f}",
        "; ".join(f"{count} × {shape}" for shape, count in shapes),
        f"{np.mean(times):.0f} s, at most {max(times):.0f} s",
    ]


def shape_of(model):
    shape = f"`{type(model.hidden_[0]).__name__}`" if model.hidden_ else "delay line"
    return shape + " with depression" * bool(model.network_.depression)


def one_neuron(seed):
    """Poisson spikes at 5 Hz or 40 Hz for 500 ms: 200 trials to learn from, and 2,000 to test."""
    rng, y = np.random.default_rng(seed), np.arange(2200) % 2
    times = [rng.uniform(0, 500, count) for count in rng.poisson(np.where(y, 20, 2.5))]
    X = SpikePatterns.from_events([(np.zeros(len(own), int), own) for own in times], 1, 500)
    return 100 * CaputronNetwork(random_state=seed).fit(X[:200], y[:200]).score(X[200:], y[200:])


def main():
    arguments = parse_arguments(__doc__)
    seeds = range(1 if arguments.quick else 3)
    rate_code = np.mean([one_neuron(seed) for seed in seeds])  # which also compiles
    names = ["auditory_cortex"] if arguments.quick else spike_sets.SETS
    rows = [measure(name, seeds, arguments.quick) for name in names]
    write_report(
        arguments.out / "recordings.md",
        "# Decoding spike trains",
        f"Written by `python experiments/recordings.py`, with {MACHINE}. Accuracy is in %, as the mean of "
        f"{len(seeds)} seeds with their range. A set is tested on its published split if that holds 300 "
        "samples, and otherwise on five stratified folds. Every set gets `CaputronNetwork()` with no "
        "arguments. A fit's time is the processor's, on one thread, and includes its choosing.",
        table(["Set", "`CaputronNetwork()`", "Careful analyst", "What the fits chose", "A fit"], rows),
        "The default was designed on these same sets, by validation within the training samples of the first "
        "fold. In `it_cortex`, `touch` and `braille` those are test samples of the other folds, so "
        "expect a smaller lead on new data. Its rule for choosing was also revised once, from the validation "
        "figures, after a run had shown test accuracies.",
        f"One input that fires at 5 Hz or at 40 Hz for 500 ms, after 200 trials: {rate_code:.1f}%.",
        "The careful analyst smooths binned counts and takes their square root. Within each fold's training "
        "samples it chooses among four widths of smoothing, all features or the best 500, and two logistic "
        "regressions and a support vector machine.",
        "## The data",
        CREDIT,
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
