"""Test each claim of the cumulant selective perceptron's poster, and say which hold.

    python experiments/cumulants.py

Writes results/cumulants.md and results/cumulants.png. The last section needs the four UEA sets in the
folder that BRIAN_CAPUTRON_DATA names. The poster prints no numbers, so its claims are tested as worded:
a difference counts if its mean over seeds is more than twice its standard error.
"""

import os
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from common import table

from brian_caputron.cumulants import (
    CumulantPerceptron,
    FullyConnectedClassifier,
    explain,
    make_series,
    order_shares,
)
from brian_caputron.io.arrays.series import read_series
from brian_caputron.plots.cumulants import plot_gain
from brian_caputron.plots.style import COLOURS

RESULTS = Path(__file__).parent / "results"
ORDERS = (1, 2, 3)
MODELS = {"order 1": (1,), "order 2": (2,), "order 3": (3,), "orders 1 to 3": ORDERS}
MODEL_COLOURS = (*COLOURS[:3], "black")
CONTRASTS = (0, 0.05, 0.1, 0.2, 0.4)
CLEAR = {1: 0.2, 2: 0.2, 3: 0.3}
MIXED = {1: 0.06, 2: 0.1, 3: 0.1}
TRAIN, TEST = 300, 300
COMPARABLE = 0.03  # the largest loss of accuracy that we call comparable
UEA = ("BasicMotions", "Epilepsy", "JapaneseVowels", "RacketSports")


def held_out(models, contrast, seeds, classes=2):
    """Accuracies of shape (models, seeds). All models of one seed see the same series."""
    accuracies = np.empty((len(models), seeds))
    for seed in range(seeds):
        X, y = make_series(contrast, samples=TRAIN + TEST, classes=classes, random_state=seed)
        for row, model in enumerate(models):
            model.set_params(random_state=seed).fit(X[:TRAIN], y[:TRAIN])
            accuracies[row, seed] = model.score(X[TRAIN:], y[TRAIN:])
    return accuracies


def standard_error(values):
    return np.std(values, axis=-1, ddof=1) / np.sqrt(np.shape(values)[-1])


def with_error(values):
    return f"{np.mean(values):.3f} ± {standard_error(values):.3f}"


def exceeds(first, second):
    return bool(np.mean(first - second) > 2 * standard_error(first - second))


def bars(ax, names, accuracies, colours, chance, title):
    ax.barh(names, accuracies.mean(axis=1), xerr=standard_error(accuracies), color=colours, ecolor="grey")
    ax.axvline(chance, color="grey", linestyle=":")
    ax.set(xlim=(0, 1), xlabel="Held-out accuracy", title=title)
    ax.invert_yaxis()


def accuracy_over_contrasts(axes):
    models = [CumulantPerceptron.from_poster(orders) for orders in MODELS.values()]
    rows, strongest = [], []
    for order, ax in zip(ORDERS, axes, strict=True):
        curves = np.stack([held_out(models, {order: size}, seeds=5) for size in CONTRASTS], axis=1)
        for name, curve, colour in zip(MODELS, curves, MODEL_COLOURS, strict=True):
            ax.errorbar(CONTRASTS, curve.mean(axis=1), standard_error(curve), color=colour, label=name)
            rows.append([order, name, *(f"{accuracy:.2f}" for accuracy in curve.mean(axis=1))])
        ax.set(xlabel=f"Contrast in order {order}", ylabel="Held-out accuracy", ylim=(0.4, 1.02))
        strongest.append(curves[-1, -1].mean())
    axes[0].legend(frameon=False, title="Model")
    axes[1].set_title("Classes that differ in one order")
    figures = ", ".join(f"{accuracy:.3f}" for accuracy in strongest)
    claim = (
        "Trains to high accuracy (0.95) in each order",
        min(strongest) >= 0.95,
        f"{figures} at contrast 0.4",
    )
    details = table(["Order of the contrast", "Model", *CONTRASTS], rows)
    return [claim], f"## Accuracy over the contrast\n\nMeans of 5 seeds.\n\n{details}"


def synergy(ax):
    accuracies = held_out([CumulantPerceptron.from_poster(orders) for orders in MODELS.values()], MIXED, 20)
    *singles, together = accuracies
    bars(ax, list(MODELS), accuracies, MODEL_COLOURS, 1 / 2, "Synergy on a mixed contrast")
    figures = f"{together.mean():.3f} together, {max(map(np.mean, singles)):.3f} for the best single order"
    claim = "Orders together beat each alone", all(exceeds(together, single) for single in singles), figures
    details = table(["Model", "Accuracy"], zip(MODELS, map(with_error, accuracies), strict=True))
    return [claim], f"## Synergy\n\nContrast {MIXED}, 20 seeds.\n\n{details}"


def detection(ax, seeds=20):
    rows, hits = [], []
    for order in ORDERS:
        shares, control = np.empty((2, seeds, len(ORDERS)))
        for seed in range(seeds):
            X, y = make_series({order: CLEAR[order]}, samples=TRAIN, random_state=seed)
            for result, labels in ((shares, y), (control, np.random.default_rng(seed).permutation(y))):
                model = CumulantPerceptron.from_poster(random_state=seed).fit(X, labels)
                result[seed] = list(order_shares(model, X).values())
        found, by_luck = ((result.argmax(axis=1) + 1 == order).sum() for result in (shares, control))
        hits.append(found)
        rows.append([order, CLEAR[order], found, f"{shares[:, order - 1].min():.3f}", by_luck])
        for own, colour in zip(ORDERS, COLOURS, strict=False):
            spread = order + 0.25 * (own - 2) + np.linspace(-0.08, 0.08, seeds)
            label = f"order {own}" if order == 1 else None
            ax.plot(spread, shares[:, own - 1], ".", color=colour, label=label)
    ax.set(xticks=ORDERS, xlabel="Order of the contrast", ylabel="Share of the decision", title="Detection")
    ax.legend(frameon=False, loc="center")
    claim = "Detects the true order", min(hits) >= seeds - 1, f"{', '.join(map(str, hits))} of {seeds} seeds"
    header = [
        "True order",
        "Contrast",
        "Largest share, seeds",
        "Its lowest share",
        "With shuffled labels, seeds",
    ]
    return [claim], f"## Detection\n\n{seeds} seeds.\n\n{table(header, rows)}"


def rivals(ax, classes=3, channels=5):
    weights = classes * channels + len(ORDERS)
    models = {
        "perceptron": CumulantPerceptron.from_poster(),
        "fully connected": FullyConnectedClassifier(),
        "cut at random": FullyConnectedClassifier(keep=weights, pruning="random"),
        "cut by magnitude": FullyConnectedClassifier(keep=weights, pruning="magnitude"),
    }
    contrast = {order: 2 * size for order, size in MIXED.items()}
    ours, full, random, magnitude = accuracies = held_out(list(models.values()), contrast, 20, classes)
    bars(ax, list(models), accuracies, ["black", *COLOURS[3:6]], 1 / classes, "The fully connected rival")
    claims = [
        (claim, holds, f"{ours.mean():.3f} against {theirs.mean():.3f}")
        for claim, holds, theirs in (
            (f"Comparable (within {COMPARABLE}) to the full rival", (full - ours).mean() <= COMPARABLE, full),
            ("Better than the rival cut to as many weights at random", exceeds(ours, random), random),
            (
                "Better than the rival cut to as many weights by magnitude",
                exceeds(ours, magnitude),
                magnitude,
            ),
        )
    ]
    rows = [
        [name, model.n_parameters_, with_error(own)]
        for (name, model), own in zip(models.items(), accuracies, strict=True)
    ]
    details = table(["Model", "Weights", "Accuracy"], rows)
    return (
        claims,
        f"## The fully connected rival\n\n{classes} classes, contrast {contrast}, 20 seeds.\n\n{details}",
    )


def gain_functions(axes, seeds=20):
    hits = []
    for order, ax in zip(ORDERS, axes, strict=True):
        leading = []
        for seed in range(seeds):
            X, y = make_series({order: CLEAR[order]}, samples=TRAIN, random_state=seed)
            model = CumulantPerceptron.from_poster(random_state=seed).fit(X, y)
            spread = np.sqrt((model.weights_ @ X).var(axis=2).mean())
            leading.append(ORDERS[np.abs(model.alpha_ * spread**model.orders_).argmax()])
            if seed == 0:
                plot_gain(explain(X, y, random_state=0), ax).set_title(
                    f"Gain for a contrast in order {order}"
                )
        hits.append(leading.count(order))
    figures = f"{', '.join(map(str, hits))} of {seeds} seeds"
    return [
        (
            "The gain's largest term, at one standard deviation, has the true order",
            min(hits) >= seeds - 1,
            figures,
        )
    ], ""


def real_series():
    if "BRIAN_CAPUTRON_DATA" not in os.environ:
        return [], "## Real series\n\nNot run: BRIAN_CAPUTRON_DATA is not set."
    rows = []
    for name in UEA:
        path = Path(os.environ["BRIAN_CAPUTRON_DATA"]) / "uea" / name / f"{name}_TRAIN.ts"
        found = explain(*read_series(path), random_state=0)
        figures = [*found.shares.values(), *found.accuracies.values(), found.chance]
        rows.append([name, *(f"{figure:z.2f}" for figure in figures)])
    header = ["Set", *(f"Share {i}" for i in ORDERS), *(f"Accuracy ≤ {i}" for i in ORDERS), "Chance"]
    note = "`explain` on the training rows. The true orders are unknown here, so there is no verdict."
    return [], f"## Real series\n\n{note}\n\n{table(header, rows)}"


def main():
    figure, axes = plt.subplots(3, 3, figsize=(12, 9.5), layout="constrained")
    sections = [
        accuracy_over_contrasts(axes[0]),
        synergy(axes[1, 0]),
        detection(axes[1, 1]),
        rivals(axes[1, 2]),
        gain_functions(axes[2]),
        real_series(),
    ]
    verdicts = [
        [claim, "yes" if holds else "**no**", figures]
        for claims, _ in sections
        for claim, holds, figures in claims
    ]
    parts = [
        "# The poster's claims",
        f"Written by `python experiments/cumulants.py`. Series from `make_series`: 5 channels, 500 steps, "
        f"{TRAIN} to train and {TEST} to test. ± is the standard error over seeds.",
        table(["Claim", "Holds", "Measured"], verdicts),
        "![The claims, one panel each](cumulants.png)",
        *(text for _, text in sections if text),
    ]
    report = "\n\n".join(parts) + "\n"
    for ax in axes.flat:
        ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(RESULTS / "cumulants.png", dpi=80)
    (RESULTS / "cumulants.md").write_text(report, encoding="utf-8")
    print(report)


if __name__ == "__main__":
    main()
