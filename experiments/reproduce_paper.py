"""Redo every experiment of the Caputron paper, with its own protocol.

    python experiments/reproduce_paper.py

Writes results/reproduction.md, results/reproduction_timing.md and their figures in about 10 minutes on one
core. Stop it at any time; it resumes.
"""

from dataclasses import dataclass, replace

import numpy as np
import reproduction_figures as figures
import reproduction_timing
from paper_trainings import TITLES, UCI, Lab, Run, by_dataset, parse_arguments, step_ratio

from brian_caputron import SwarmSearchCV
from brian_caputron.estimators.one_layer.recipes import paper_recipe

LOWER_BOUNDS = (0.001, 0.65)
RECOMMENDED = (0.7, 0.9)
# The paper's Table 1, for Iris, Liver, Sonar and MNIST
PUBLISHED = {
    "Caputron α": (0.947, 0.768, 0.810, 0.800),
    "Caputron accuracy (%)": (97.33, 73.91, 87.71, 89.54),
    "Gradient descent accuracy (%)": (91.78, 71.23, 84.82, 88.96),
    "Error reduction (%)": (67.52, 9.32, 19.04, 5.25),
    "Relative epochs to reach gradient descent's accuracy (%)": (51.39, 150.87, 41.52, 65.68),
}


@dataclass(frozen=True)
class Size:
    swarm_splits: int
    splits: int
    starts: int
    mnist_orders: int


SIZES = {False: Size(3, 30, 5, 21), True: Size(1, 2, 2, 6)}  # by --quick


@dataclass(frozen=True)
class Sweep:
    """The orders tried on one split, and their test accuracies in %, of shape (orders, starts, epochs)."""

    orders: np.ndarray
    curves: np.ndarray

    @property
    def fitness(self):
        return self.curves.max(axis=2).mean(axis=1)

    @property
    def descent(self):
        """The position of α = 1, which every sweep holds."""
        return int(self.orders.argmax())

    @property
    def epochs(self):
        """Until a start reaches gradient descent's accuracy or, if it never does, its own best."""
        goal = np.minimum(self.fitness[self.descent], self.curves.max(axis=2, keepdims=True))
        return ((self.curves >= goal).argmax(axis=2) + 1).mean(axis=1)

    def table_1(self):
        best = np.nanargmax(np.where(self.orders < 1, self.fitness, np.nan))
        ours, plain = self.fitness[[best, self.descent]]
        reduction = 100 * (ours - plain) / (100 - plain)
        return self.orders[best], ours, plain, reduction, 100 * self.epochs[best] / self.epochs[self.descent]

    def wins(self):
        """For each recommended order that was tried, whether it beat gradient descent."""
        inside = (self.orders >= RECOMMENDED[0]) & (self.orders <= RECOMMENDED[1])
        return self.fitness[inside] > self.fitness[self.descent] + 1e-9


def joined(sweeps):
    return Sweep(
        np.concatenate([each.orders for each in sweeps]), np.concatenate([each.curves for each in sweeps])
    )


def paper_run(name, split=0):
    recipe = paper_recipe(name)
    return Run("paper", name, recipe["alpha"], recipe["gamma"], recipe["learning_rate"], split, start=0)


def swarm_runs(lab, name, split, cache):
    run, sweeps = paper_run(name, split), []
    rows, smaller = lab.rows(run), {"generations": 1, "starts": 2} if lab.quick else {}
    for low in LOWER_BOUNDS:
        journal = cache / f"swarm-{name}-{split}-{low}.jsonl"
        search = SwarmSearchCV(
            lab.model(run),
            {"alpha": (low, 1)},
            optimistic=True,
            refit=False,
            journal=journal,
            random_state=split,
            **smaller,
        )
        search.fit(*rows["training"], test=rows["test"])
        sweeps.append(Sweep(search.cv_results_["param_alpha"], 100 * search.curves_))
    return sweeps


def curves_of(lab, run):
    return np.array(
        [lab.curve(replace(run, start=start), "test") for start in range(SIZES[lab.quick].starts)]
    )


def mnist_sweep(lab):
    orders = np.linspace(LOWER_BOUNDS[0], 1, SIZES[lab.quick].mnist_orders).round(5)
    return Sweep(
        orders,
        np.array([curves_of(lab, replace(paper_run("mnist"), alpha=alpha)) for alpha in orders.tolist()]),
    )


def spread(values, digits=1):
    """The mean, with the lowest and the highest value."""
    mean, low, high = (f"{value:.{digits}f}" for value in (np.mean(values), min(values), max(values)))
    return mean if len(values) == 1 else f"{mean} ({low} to {high})"


def table_1(name, sweeps):
    ours, cells = np.array([sweep.table_1() for sweep in sweeps]).T, {}
    for (title, published), values in zip(PUBLISHED.items(), ours, strict=True):
        is_order = title.endswith("α")
        cells[f"{title}: paper"] = f"{published[list(TITLES).index(name)]:.{3 if is_order else 2}f}"
        cells[f"{title}: **ours**"] = spread(values, 3 if is_order else 1)
    return cells


def share_of_wins(sweeps):
    wins = np.concatenate([sweep.wins() for sweep in sweeps])
    return f"{wins.mean():.1%} of {len(wins):,}"


def rules(run):
    descent = replace(run, alpha=1.0)
    return {
        "Gradient descent": descent,
        "Caputron, the authors' Γ(α)": run,
        "Caputron, Γ(1 − α) as printed": replace(run, gamma="equation"),
        "Gradient descent, rate × Γ(1 − α)/Γ(α)": replace(descent, rate=run.rate * step_ratio(run.alpha)),
    }


def at_published_order(lab, name):
    scores = {}
    for split in range(1 if name == "mnist" else SIZES[lab.quick].splits):
        runs = rules(paper_run(name, split))
        runs |= {
            f"{title}, narrow start": replace(runs[title], condition="narrow start")
            for title in list(runs)[:2]
        }
        for title, run in runs.items():
            best_epochs = curves_of(lab, run).max(axis=1)
            scores.setdefault(title, []).extend(best_epochs if name == "mnist" else [best_epochs.mean()])
    return {
        title: f"{np.mean(values):.1f} ± {np.std(values, ddof=1):.1f}" for title, values in scores.items()
    }


def final_weights(lab, name):
    def weights(run):
        return np.array(lab.remember("weights", run, lambda: lab.fit(run).weights_.round(4).tolist()))

    return {title: weights(run) for title, run in rules(paper_run(name)).items()}


def sparsity(weights_by_rule):
    cells = {}
    for title, weights in weights_by_rule.items():
        low, high = weights.min(axis=1, keepdims=True), weights.max(axis=1, keepdims=True)
        size = np.abs(weights)
        kinds = (
            size < 0.05 * size.max(axis=1, keepdims=True),
            weights < low + 0.1 * (high - low),
            weights < 0,
        )
        cells[title] = " / ".join(f"{100 * kind.mean():.0f}" for kind in kinds)
    return cells


def main():
    arguments = parse_arguments(__doc__)
    lab, size = Lab(arguments.cache / "reproduction.jsonl", arguments.quick), SIZES[arguments.quick]
    runs = {
        name: [swarm_runs(lab, name, split, arguments.cache) for split in range(size.swarm_splits)]
        for name in UCI
    }
    runs["mnist"] = [[mnist_sweep(lab)]]
    sweeps = {name: [joined(each) for each in by_split] for name, by_split in runs.items()}
    weights = {name: final_weights(lab, name) for name in TITLES}
    pooled = share_of_wins([each for name in UCI for each in sweeps[name]])
    by_split = "; ".join(share_of_wins(each) for each in zip(*(sweeps[name] for name in UCI), strict=True))

    report = f"""# The paper, reproduced

Written by `python experiments/reproduce_paper.py{" --quick" * lab.quick}`.
[Reproduction](../../docs/paper.md#reproducing-the-paper) gives the method.

**These accuracies are optimistic.** As in the paper, the test rows choose both the epoch and α.
[The fair test](fair_test.md) chooses nothing on them. Liver's label is not a diagnosis.

## Table 1

Ours is the mean, with the range, over {size.swarm_splits} random splits, each with both swarm runs. MNIST
has its one published split.

{by_dataset({name: table_1(name, each) for name, each in sweeps.items()})}

## Orders in [0.7, 0.9] that beat gradient descent

The paper has 94.6% of 355 on the three UCI sets. Ours: **{pooled}** (split by split: {by_split}).

{by_dataset({name: {"Share of the orders tried": share_of_wins(each)} for name, each in sweeps.items()})}

## At the paper's α

Best test epoch in %, as the mean ± standard deviation over {size.splits} splits of {size.starts} starts
each (MNIST: over the starts). The narrow start, 0.5 ± 0.05, is the one in the authors' program; the paper's
text says uniform on [0, 1).

{by_dataset({name: at_published_order(lab, name) for name in TITLES})}

## Figures 5 to 8

The first split. Dashed lines mark gradient descent, and the star the most accurate order. As in the paper,
the lowest row leaves out orders that are less accurate than gradient descent. MNIST has one run; its middle
panel is a closer look.

![Accuracy and epochs against α](reproduction_figures_5_to_8.png)

## Figures 1, 3 and 9

![The kernel, the receptive fields and the fractional factor](reproduction_figures_1_3_9.png)

## Sparsity (section 4.3)

The weights after one training, in %: near zero (under a twentieth of their output's largest in size) / near
the minimum c (in the lowest tenth of their output's range) / negative.

{by_dataset({name: sparsity(each) for name, each in weights.items()})}

![Distributions of the weights](reproduction_weights.png)

## Time

See [training time and the cost of one update](reproduction_timing.md).
"""
    drawn = {
        "figures_1_3_9": figures.definitions(),
        "figures_5_to_8": figures.orders({name: (each[0], sweeps[name][0]) for name, each in runs.items()}),
        "weights": figures.weight_distributions(weights),
    }
    for name, figure in drawn.items():
        figure.savefig(arguments.out / f"reproduction_{name}.png", dpi=90)
    (arguments.out / "reproduction.md").write_text(report, encoding="utf-8")
    print(report)
    reproduction_timing.write_report(arguments)


if __name__ == "__main__":
    main()
