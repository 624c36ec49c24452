"""The default CaputronNetwork on five sets of spike trains, beside the decoders that a lab would try.

    python experiments/recordings.py

Writes results/recordings.md in about 20 minutes on one core. spike_sets.py says where the files must be.
"""

import time

import numpy as np
import spike_sets
from common import MACHINE, parse_arguments, table, write_report
from threadpoolctl import threadpool_limits

from brian_caputron import CaputronClassifier, CaputronNetwork, SpikePatterns

CREDIT = """| Set | What | By |
| --- | --- | --- |
| `it_cortex` | 132 units of macaque inferior temporal cortex; 7 objects | Zhang, Meyers, Bichot, Serre, \
Poggio and Desimone (2011) |
| `auditory_cortex` | 51 cells of auditory cortex; 18 sounds | Szabó and Barthó (2021) |
| `touch` | 78 inputs of an event-based skin; 36 objects | Gu, Sng, Taunyazov and Soh (2020) |
| `spoken_digits` | The Free Spoken Digit Dataset through a model cochlea of 64 channels | Zohar Jackson and \
contributors |
| `yin_yang` | Points of a figure as five spike times; synthetic | Kriener, Göltz and Petrovici (2022) |"""


def fits(make, X, y, folds, seeds):
    """For each seed and fold: the accuracy in %, the processor's seconds, and the model."""
    for seed in seeds:
        for train, test in folds:
            started = time.process_time()
            model = make(random_state=seed).fit(X[train], y[train])
            took = time.process_time() - started
            yield 100 * model.score(X[test], y[test]), took, model


def measure(name, seeds, quick):
    X, y, folds = spike_sets.patterns(name)
    folds = [(train[:: len(train) // 100], test) for train, test in folds[:1]] if quick else folds
    accuracies, times, models = zip(*fits(CaputronNetwork, X, y, folds, seeds), strict=True)
    by_seed = np.reshape(accuracies, (len(seeds), -1)).mean(axis=1)
    one_layer = np.mean([accuracy for accuracy, _, _ in fits(CaputronClassifier, X, y, folds, seeds)])
    rivals = spike_sets.rivals(X, y, folds)
    print(name, by_seed, *(model.summary_ for model in models), sep="\n", flush=True)
    ours = [
        f"`{name}`",
        f"**{by_seed.mean():.2f}** ({by_seed.min():.1f} to {by_seed.max():.1f})",
        f"{max(rivals.values()):.1f}",
        f"{one_layer:.1f}",
        f"{sum(not model.hidden_ for model in models)} of {len(models)}",
        f"{np.mean(times):.0f} s, at most {max(times):.0f} s",
    ]
    return ours, {"Set": f"`{name}`"} | {rival: f"{accuracy:.1f}" for rival, accuracy in rivals.items()}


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
    ours, rivals = zip(*(measure(name, seeds, arguments.quick) for name in names), strict=True)
    write_report(
        arguments.out / "recordings.md",
        "# Decoding spike trains",
        f"Written by `python experiments/recordings.py`, with {MACHINE}. Accuracy is in %, as the mean of "
        f"{len(seeds)} seeds with their range. A set is tested on its published split if that holds 300 "
        "samples, and otherwise on five stratified folds. Every set gets `CaputronNetwork()` with no "
        "arguments. A fit's time is the processor's, on one thread, and includes its choosing.",
        table(
            [
                "Set",
                "`CaputronNetwork()`",
                "Best rival",
                "`CaputronClassifier()`",
                "Fits that chose the delay line",
                "A fit",
            ],
            ours,
        ),
        "The default was designed on these same sets, by validation within the training samples of the first "
        "fold. In `it_cortex` and `touch` those are test samples of the other folds, so expect a slightly "
        "smaller lead on new data.",
        f"One input that fires at 5 Hz or at 40 Hz for 500 ms, after 200 trials: {rate_code:.1f}%.",
        "## The rivals",
        "All read binned spike counts. The tuned ridge picks 1 to 128 bins and its penalty by "
        "leave-one-out; the others have scikit-learn's defaults. The best is picked on the test samples.",
        table(list(rivals[0]), [own.values() for own in rivals]),
        "## The data",
        CREDIT,
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
