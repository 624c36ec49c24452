"""The default fit, decode and two recipes for MNIST, beside the last release.

    python experiments/default_speed.py

Writes results/default_speed.md in about 7 minutes on one core. It needs git, and spike_sets.py says where
the files must be. Each version works in a process of its own, and the two take turns.
"""

import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from common import MACHINE, parse_arguments, table, write_report
from release import RELEASE, ROOT, unpack_release, use_version
from scipy.stats import gmean

SETS = ("it_cortex", "auditory_cortex", "touch", "spoken_digits", "braille", "yin_yang")


def timed(work, *arguments, **settings):
    started = time.process_time()
    result = work(*arguments, **settings)
    return time.process_time() - started, result


def default_fit(name, seed):
    import spike_sets

    from brian_caputron import CaputronNetwork

    X, y, folds = spike_sets.patterns(name)
    train, test = folds[seed % len(folds)]
    took, model = timed(CaputronNetwork(random_state=seed).fit, X[train], y[train])
    return took, model.score(X[test], y[test])


def default_decode(trials, units, seed):
    import spike_sets

    from brian_caputron import SpikePatterns, decode

    X, y, _ = spike_sets.patterns("it_cortex")
    rows = np.random.default_rng(seed).permutation(len(y))[:trials]
    events = [(own[own < units], times[own < units]) for own, times in X[rows]]
    took, report = timed(decode, SpikePatterns.from_events(events, units, 500), y[rows], random_state=seed)
    return took, report.accuracy


def on_mnist(is_papers, seed):
    from brian_caputron import CaputronClassifier, CaputronNetwork, Dense
    from brian_caputron.datasets import load_dataset

    mnist = load_dataset("mnist")
    model = CaputronClassifier.from_paper("mnist") if is_papers else CaputronNetwork([Dense(256)])
    return timed(model.set_params(random_state=seed).fit, mnist.X, mnist.y)[0], model.score(*mnist.test)


def compile_all():
    from brian_caputron import CaputronClassifier, CaputronNetwork, Dense
    from brian_caputron.datasets import load_dataset

    default_decode(70, 10, 0)
    mnist = load_dataset("mnist")
    for model in (CaputronClassifier.from_paper("mnist"), CaputronNetwork([Dense(16)], epochs=1)):
        model.fit(mnist.X[:500], mnist.y[:500])


WORK = {f"Default fit, `{name}`": partial(default_fit, name) for name in SETS} | {
    "`decode`, `it_cortex`": partial(default_decode, 399, 132),
    "`decode`, 100 of its trials and 20 units": partial(default_decode, 100, 20),
    "The paper's recipe, MNIST": partial(on_mnist, True),
    "`Dense(256)`, MNIST": partial(on_mnist, False),
}


def main():
    arguments, rows, ratios = parse_arguments(__doc__), [], []
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    seeds = range(1 if arguments.quick else 2)
    with tempfile.TemporaryDirectory() as folder:
        roots = ROOT, ROOT if arguments.quick else unpack_release(Path(folder))
        now, then = (ProcessPoolExecutor(1, get_context("spawn"), use_version, (own,)) for own in roots)
        with now, then:
            for version in () if arguments.quick else (now, then):
                version.submit(compile_all).result()
            for title, work in list(WORK.items())[: 1 if arguments.quick else None]:
                turns = [[version.submit(work, seed).result() for version in (now, then)] for seed in seeds]
                (ours, accuracy), (theirs, earlier) = np.mean(turns, axis=0)
                ratios.append(theirs / ours)
                times = f"{ours:.1f}", f"{theirs:.1f}", f"**{ratios[-1]:.2f}×**"
                rows.append([title, *times, f"{100 * accuracy:.1f}", f"{100 * earlier:.1f}"])
                print(rows[-1], flush=True)
    write_report(
        arguments.out / "default_speed.md",
        "# The speed of the defaults",
        f"Written by `python experiments/default_speed.py`, with {MACHINE}. Times are the processor's, on "
        f"one thread, once compiled. Each figure is the mean of {len(seeds)} seeds, each with one fold, so "
        "the accuracies are rough: [recordings.md](recordings.md) has better ones."
        + " In this quick version, both sides are the present code."
        * arguments.quick,
        table(["Work", "Now (s)", f"{RELEASE} (s)", "As fast", "Now (%)", f"{RELEASE} (%)"], rows),
        f"The default fit is **{gmean(ratios[: len(SETS)]):.2f}×** as fast in the geometric mean.",
    )


if __name__ == "__main__":
    main()
