"""Does the fractional factor help, once gradient descent may choose its rate too?

    python experiments/fair_test.py

Writes results/fair_test.md and two figures in about 10 minutes on one core. Stop it at any time;
it resumes. docs/paper.md reads the results.
"""

import numpy as np
from fair_comparison import DESCENT, EARLY, LATE, Comparison, Method
from matplotlib.figure import Figure
from paper_trainings import (
    IRRELEVANT_COLUMNS,
    NOISY_LABELS,
    TITLES,
    Lab,
    by_dataset,
    parse_arguments,
    step_ratio,
)

from brian_caputron.estimators.one_layer.recipes import PAPER_ALPHA
from brian_caputron.plots.style import COLOURS, GREY, axes

MAP_ORDERS = dict.fromkeys(TITLES, (0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 1.0)) | {
    "mnist": (0.5, 0.8, 0.9, 1.0)
}
PRUNED = (0.5, 0.8)
WRONG_BY = 8
NEAR = 2  # points of accuracy
TUNED = ("Gradient descent", '`gamma="equation"`', '`gamma="authors"`')


def rivals(name):
    methods = (DESCENT, Method(PAPER_ALPHA[name]), Method(PAPER_ALPHA[name], "authors"))
    return dict(zip(TUNED, methods, strict=True))


def gap(comparison, values, reference):
    """Bold if the interval leaves out 0."""
    mean, half = comparison.difference(values, reference)
    text = f"{mean:+z.1f} ± {half:.1f}".replace("-", "−")
    return f"**{text}**" if abs(mean) > half else text


def against_first(comparison, measures):
    reference = next(iter(measures.values()))
    return {
        title: f"{values.mean():.1f}"
        + ("" if values is reference else f" ({gap(comparison, values, reference)})")
        for title, values in measures.items()
    }


def accuracy(comparison):
    methods, rate = rivals(comparison.dataset), comparison.paper_rate
    measures = {f"{title}, tuned": comparison.accuracy(method) for title, method in methods.items()}
    measures |= {
        f"{title}, the paper's rate": comparison.accuracy(methods[title], rate) for title in TUNED[::2]
    }
    return against_first(comparison, measures)


def tuned_order(comparison):
    fractional = [Method(alpha) for alpha in MAP_ORDERS[comparison.dataset] if alpha < 1]
    measures = {
        "Gradient descent, tuned": comparison.accuracy(DESCENT),
        "The best α below 1 and its rate": comparison.accuracy_with_tuned_order(fractional),
    }
    return against_first(comparison, measures)


def chosen_rates(comparison):
    cells = {}
    for title, method in rivals(comparison.dataset).items():
        rates, ladder = comparison.tuned_rates(method), comparison.ladder(method)
        at_end = np.isin(rates, [ladder[0], ladder[-1]]).mean()
        cells[title] = f"{np.quantile(rates, 0.5, method='lower'):g} ({at_end:.0%})"
    return cells


def tuned_curves(comparison):
    methods = rivals(comparison.dataset)
    return {
        title: comparison.test_curves(each, comparison.tuned_rates(each)) for title, each in methods.items()
    }


def epochs_needed(comparison):
    curves = tuned_curves(comparison)
    goal = curves[TUNED[0]][:, :, LATE].mean(axis=(1, 2), keepdims=True) - NEAR
    reached = {title: curve >= goal for title, curve in curves.items()}
    epochs = {
        title: np.where(hit.any(2), hit.argmax(2) + 1, hit.shape[2]).mean(1) for title, hit in reached.items()
    }
    return against_first(comparison, epochs)


def early_accuracy(comparison):
    methods = rivals(comparison.dataset)
    return against_first(
        comparison, {title: comparison.accuracy(each, epochs=EARLY) for title, each in methods.items()}
    )


def conditions(lab, name):
    """MNIST is dear, so it gets the paper's order only, and of the altered data only label noise."""
    orders = (0.8,) if name == "mnist" else (0.8, 0.5)
    clean, cells = Comparison(lab, name, starts=2), {}

    def compare(title, comparison, measure):
        reference = measure(DESCENT)
        for alpha in orders:
            cells[f"{title}, α = {alpha}"] = gap(comparison, measure(Method(alpha)), reference)

    compare("Clean data", clean, clean.accuracy)
    for condition in ("label noise", "irrelevant inputs", "narrow start")[: 1 if name == "mnist" else None]:
        altered = Comparison(lab, name, starts=2, condition=condition)
        compare(condition.capitalize(), altered, altered.accuracy)
    for row, share in enumerate(PRUNED):
        compare(
            f"{share:.0%} pruned",
            clean,
            lambda each, row=row: clean.accuracy_after_pruning(each, PRUNED)[row],
        )
    for title, factor in ((f"Rate ÷ {WRONG_BY}", 1 / WRONG_BY), (f"Rate × {WRONG_BY}", WRONG_BY)):
        compare(
            title, clean, lambda each, factor=factor: clean.accuracy(each, factor * clean.tuned_rates(each))
        )
    return cells


def pruning_again(lab):
    """A table for MNIST, from starts that no other table has seen."""
    comparison, shares = Comparison(lab, "mnist", starts=1), (0, *PRUNED, 0.9)
    tuning_starts, starts = (range(5, 6), range(6, 8)) if lab.quick else (range(5, 7), range(7, 17))
    methods = {"Gradient descent": DESCENT, "α = 0.8": Method(0.8), "α = 0.5": Method(0.5)}
    scores = {
        title: comparison.accuracy_tuned_for_pruning(method, shares, tuning_starts, starts)
        for title, method in methods.items()
    }
    columns = {
        f"{share:.0%} pruned": against_first(comparison, {title: each[row] for title, each in scores.items()})
        for row, share in enumerate(shares)
    }
    return f"""Pruning on MNIST again, with new starts. For each rule and share, {len(tuning_starts)} starts
choose the rate by the pruned model's validation accuracy. Then {len(starts)} others meet the test images.

{by_dataset(columns)}"""


def draw_map(comparisons):
    figure = Figure(figsize=(13, 3.9), layout="constrained")
    for ax, (name, comparison) in zip(figure.subplots(1, 4), comparisons.items(), strict=True):
        orders = MAP_ORDERS[name]
        means = np.array([comparison.validation(Method(alpha)).mean(axis=0) for alpha in orders]).T
        columns = np.arange(len(orders))
        image = ax.pcolormesh(
            columns, comparison.doublings, means, vmin=means.max() - (4 if name == "mnist" else 10)
        )
        ax.plot(
            columns, 0 * columns, "s", color="white", mec="black", label="the paper's rate, with Equation 13"
        )
        steps = np.log2([step_ratio(alpha) for alpha in orders])
        ax.plot(
            columns,
            steps,
            "o",
            color=COLOURS[1],
            mec="black",
            ms=5,
            label="the paper's rate, with the authors' Γ(α)",
        )
        ax.set_xticks(columns, [f"{alpha:g}" for alpha in orders], fontsize="small")
        ax.set_yticks(comparison.doublings, [f"{rate:g}" for rate in comparison.ladder(DESCENT)])
        ax.set(
            title=TITLES[name],
            xlabel="α",
            ylim=(comparison.doublings[0] - 0.5, comparison.doublings[-1] + 0.5),
        )
        figure.colorbar(image, extend="min", label="Validation accuracy (%)" if name == "mnist" else None)
    figure.axes[0].set_ylabel("Rate λ of Equation 13")
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False
    )
    return figure


def draw_convergence(comparisons):
    figure = Figure(figsize=(13, 3.6), layout="constrained")
    for ax, (name, comparison) in zip(figure.subplots(1, 4), comparisons.items(), strict=True):
        untuned = comparison.test_curves(DESCENT, comparison.paper_rate).mean(axis=(0, 1))
        epochs = np.arange(1, len(untuned) + 1)
        axes(ax).plot(epochs, untuned, "--", color=GREY, label="Gradient descent, the paper's rate")
        for (title, curves), colour in zip(tuned_curves(comparison).items(), COLOURS, strict=False):
            ax.plot(epochs, curves.mean(axis=(0, 1)), color=colour, label=f"{title.strip('`')}, tuned")
        ax.set(title=TITLES[name], xlabel="Epoch")
    figure.axes[0].set_ylabel("Test accuracy (%)")
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    return figure


def main():
    arguments = parse_arguments(__doc__)
    lab = Lab(arguments.cache / "fair_test.jsonl", arguments.quick)
    full, single = ({name: Comparison(lab, name, starts) for name in TITLES} for starts in (3, 1))

    splits, rates = len(full["iris"].replicates), len(full["iris"].doublings)
    starts, mnist_rates = len(full["mnist"].replicates), len(full["mnist"].doublings)

    def table(measure, comparisons=full):
        return by_dataset({name: measure(comparison) for name, comparison in comparisons.items()})

    report = f"""# The fair test

Written by `python experiments/fair_test.py{" --quick" * lab.quick}`. [Findings](../../docs/paper.md)
reads these tables.

Everything but the rate is the paper's recipe, for {lab.epochs} epochs, with the encoder's range from the
training rows. Iris, Liver and Sonar: {splits} stratified splits into half training, a quarter validation
and a quarter test rows. Each rule tries {rates} rates, a factor of 2 apart, on each split's validation
rows. MNIST: one sixth of the training images validate {mnist_rates} rates with one start; {starts} starts
then meet the test images. All rules get the same rows, starting weights and order of samples. Liver's label
is not a diagnosis.

Accuracy is in %, as the mean over the last 10 epochs, so that no epoch is chosen. In brackets stands the
paired difference from the first row, with its 95% interval, in bold if that leaves out 0. On the UCI sets
it is Nadeau and Bengio's corrected interval, which allows for overlapping splits. On MNIST it is a t
interval over starts, and does not cover other test images or another tuning run. No interval is corrected
for the number of comparisons.

## Test accuracy

At Table 1's α, with 3 starts on each UCI split.

{table(accuracy)}

The median tuned rate, and how often it lay at an end of those tried:

{table(chosen_rates)}

With α chosen on the validation rows too, from the map below (1 start on each UCI split):

{table(tuned_order, single)}

## Order and rate

![Validation accuracy over α and the rate](fair_test_map.png)

One map serves both conventions: `gamma="authors"` at rate λ is Equation 13 at rate λ·Γ(1 − α)/Γ(α).

## Speed of convergence

Epochs until test accuracy first comes within {NEAR} points of tuned gradient descent's result ({lab.epochs}
if it never does):

{table(epochs_needed)}

Test accuracy over the first 5 epochs, with each rate tuned for those epochs:

{table(early_accuracy)}

![Test accuracy against the epoch](fair_test_convergence.png)

## Conditions

Equation 13 minus gradient descent, in points of test accuracy, each tuned under that condition (2 starts on
each UCI split).

- **Label noise:** {NOISY_LABELS:.0%} of the training and validation labels are changed to another class.
- **Irrelevant inputs:** {IRRELEVANT_COLUMNS} columns of Gaussian noise are added.
- **Narrow start:** weights start at 0.5 ± 0.05, as in the authors' program, and not uniformly on [0, 1).
- **Pruned:** after the last epoch, that share of each output's weights, the smallest in size, is set to 0.
  The rate is the one tuned without pruning.
- **Rate:** the tuned rate is divided or multiplied by {WRONG_BY}.

{by_dataset({name: conditions(lab, name) for name in TITLES})}

{pruning_again(lab)}
"""
    draw_map(single).savefig(arguments.out / "fair_test_map.png", dpi=90)
    draw_convergence(full).savefig(arguments.out / "fair_test_convergence.png", dpi=90)
    (arguments.out / "fair_test.md").write_text(report, encoding="utf-8")
    print(report)


if __name__ == "__main__":
    main()
