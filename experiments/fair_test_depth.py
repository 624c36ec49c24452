"""Does the fractional factor help in a network with a hidden layer, once each order has its own rate?

    python experiments/fair_test_depth.py

Writes results/fair_test_depth.md in about ten minutes on one core. docs/paper.md reads the results.
"""

import numpy as np
from common import parse_arguments, table, write_report
from fair_comparison import paired_interval
from networks import split

from brian_caputron import CaputronNetwork, Dense, Kernel

ORDERS = (1.0, 0.8, 0.5)
RATES = (0.0125, 0.025, 0.05, 0.1, 0.2)
SETTINGS = {
    "mnist": {"hidden": [Dense(256)], "epochs": 4},
    "spoken_digits": {"hidden": [Dense(128, delays=4)], "epochs": 15, "kernel": Kernel.normalized(80, 20)},
}
TUNING_SEED = 100


def fitted(settings, alpha, rate, seed, X, y, validation):
    model = CaputronNetwork(**settings, alpha=alpha, learning_rate=rate, random_state=seed)
    return model.fit(X, y, validation=validation).history_


def compare(name, settings, arguments, rates=RATES):
    X, y, *test = split(name, arguments)
    held_out, train = np.split(np.random.default_rng(0).permutation(len(y)), [len(y) // 6])
    rates, seeds = (rates[1:3], range(2)) if arguments.quick else (rates, range(6))
    rows, reference = [], None
    for alpha in ORDERS:
        tuning = (
            fitted(settings, alpha, rate, TUNING_SEED, X[train], y[train], (X[held_out], y[held_out]))
            for rate in rates
        )
        rate = rates[np.argmin([history["validation_loss"][-1] for history in tuning])]
        curves = 100 * np.array(
            [fitted(settings, alpha, rate, seed, X, y, test)["validation_accuracy"] for seed in seeds]
        )
        reference = curves if reference is None else reference
        cells = [cell(curves[:, epoch], reference[:, epoch], alpha) for epoch in (-1, 0)]
        rows.append(["MNIST" if name == "mnist" else f"`{name}`", f"{alpha:g}", rate, *cells])
        print(rows[-1], flush=True)
    return rows


def cell(accuracies, reference, alpha):
    if alpha == 1:
        return f"{accuracies.mean():.2f}"
    mean, half = paired_interval(accuracies - reference, overlap=0)
    gap = f"{mean:+z.2f} ± {half:.2f}".replace("-", "−")
    return f"{accuracies.mean():.2f} ({f'**{gap}**' if abs(mean) > half else gap})"


def main():
    arguments = parse_arguments(__doc__)
    names = ["mnist"] if arguments.quick else SETTINGS
    rows = [row for name in names for row in compare(name, SETTINGS[name], arguments)]
    write_report(
        arguments.out / "fair_test_depth.md",
        "# The fractional factor in a network with a hidden layer",
        "Written by `python experiments/fair_test_depth.py`. MNIST has `Dense(256)` and 4 epochs; "
        "`spoken_digits` has `Dense(128, delays=4)`, τm = 80 ms and 15 epochs. Each order takes the rate, "
        f"of {', '.join(map(str, RATES))}, with the lowest loss on a sixth of the training samples. It is "
        "then trained on all of them with six other seeds, which the orders share, and scored on the test "
        "samples.",
        table(["Data", "α", "Rate", "Test accuracy (%)", "After one epoch"], rows),
        "In brackets: the paired difference from α = 1 with its 95% interval, in bold if that leaves out "
        "0. The intervals cover the seeds, not other test samples or another choice of rate.",
    )


if __name__ == "__main__":
    main()
