"""How well the classifier does on tables, images and spike trains, beside its rivals, and why.

    python experiments/accuracy.py --uci FOLDER

Writes results/accuracy.md and results/capacity.png in about an hour on one core.
"""

import itertools

import numpy as np
from ablation import ablation
from capacity import capacity
from common import (
    FASHION,
    MACHINE,
    fashion_mnist,
    parse_arguments,
    seconds,
    shortened,
    six_tables,
    table,
    write_report,
)
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from spike_tasks import jittered_templates, synchronous_pairs
from threadpoolctl import threadpool_limits

from brian_caputron import CaputronClassifier
from brian_caputron.datasets import load_dataset

RIVALS = {
    "Caputron, defaults": CaputronClassifier(random_state=0),
    "Scaled RBF `SVC`": make_pipeline(StandardScaler(), SVC()),
    "Random forest": RandomForestClassifier(random_state=0),
}
CANDIDATES = {"neurons_per_class": (32, 64), "margin": (0.2, 0.3), "learning_rate": (0.25, 0.5)}
TUNED_EPOCHS = 15


def on_tables(tables, quick):
    def scores(model, shuffle):
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=1 if quick else 2, random_state=shuffle)
        return [100 * cross_val_score(model, X, y, cv=folds).mean() for X, y in tables.values()]

    rows = []
    for name, model in RIVALS.items():
        first, others = scores(model, 0), [np.mean(scores(model, n)) for n in range(1, 2 if quick else 5)]
        cells = [f"{score:.1f}" for score in first]
        rows.append([name, *cells, f"**{np.mean(first):.2f}**", ", ".join(f"{mean:.2f}" for mean in others)])
    return table(["", *tables, "Mean", "Mean with other shuffles"], rows)


def tuned(images, quick):
    """The candidate that does best on the last sixth of the training images, when fitted on the rest."""
    cut = len(images.y) * 5 // 6

    def validation(settings):
        model = CaputronClassifier(random_state=0, **settings).fit(images.X[:cut], images.y[:cut])
        return model.score(images.X[cut:], images.y[cut:])

    candidates = [
        dict(zip(CANDIDATES, values, strict=True), epochs=1 if quick else TUNED_EPOCHS)
        for values in itertools.product(*CANDIDATES.values())
    ]
    return max(candidates[:2] if quick else candidates, key=validation)


def on_images(sets, quick):
    rows = []
    for title, images in sets.items():
        for settings in ({}, tuned(images, quick)):
            models = [CaputronClassifier(random_state=seed, **settings) for seed in range(1 if quick else 3)]
            fit = np.median([seconds(model.fit, images.X, images.y) for model in models])
            scores = [100 * model.score(*images.test) for model in models]
            named = ", ".join(f"`{name}={value}`" for name, value in settings.items()) or "defaults"
            each = ", ".join(f"{score:.2f}" for score in scores)
            rows.append([title, named, f"**{np.mean(scores):.2f}**", each, f"{fit:.1f}"])
    return table(["", "Settings", "Accuracy (%)", "Each seed", "Fit (s)"], rows)


def on_spike_timing(quick):
    rows, half = [], 100 if quick else 500
    tasks = {
        "Five templates, 50 inputs with 3 spikes each": (jittered_templates, 50, (2, 10, 30), 20),
        "Two pairings of 100 inputs with 1 spike each": (synchronous_pairs, 100, (1, 3, 10), 50),
    }
    for title, (task, inputs, jitters, chance) in tasks.items():
        for jitter in jitters[:1] if quick else jitters:
            X, y = task(2 * half, inputs, jitter, np.random.default_rng(0))
            timing = CaputronClassifier(random_state=0).fit(X[:half], y[:half]).score(X[half:], y[half:])
            counting = SVC().fit(X[:half].counts(), y[:half]).score(X[half:].counts(), y[half:])
            rows.append([title, jitter, f"**{100 * timing:.1f}**", f"{100 * counting:.1f}", chance])
    return table(["Classes", "Jitter (ms)", "Caputron, defaults", "`SVC` on spike counts", "Chance"], rows)


def main():
    arguments = parse_arguments(
        __doc__,
        uci=(None, "folder that holds UCI's ionosphere.data"),
        fashion=(FASHION, "folder of Fashion-MNIST's four files (default: %(default)s)"),
    )
    quick, tables = arguments.quick, six_tables(arguments.uci)
    images = {"MNIST": load_dataset("mnist"), "Fashion-MNIST": fashion_mnist(arguments.fashion)}
    images = {title: shortened(whole, quick) for title, whole in images.items()}
    write_report(
        arguments.out / "accuracy.md",
        "# Accuracy",
        f"Written by `python experiments/accuracy.py`, with {MACHINE}, on one core.",
        "## Tables",
        "Accuracy in %, by stratified 5-fold cross-validation repeated twice, in the same folds for all. "
        "The rivals have scikit-learn's defaults.",
        "These six tables also shaped the Caputron's defaults, so they flatter it. "
        "[Fresh tables](fresh_tables.md) show what to expect on your own data.",
        on_tables(tables, quick),
        "## Images",
        "The published test images, after the last epoch. Tuned settings are the best of eight on the last "
        "10,000 training images, and are then fitted on all 60,000.",
        on_images(images, quick),
        "## Spike timing",
        "Patterns of 500 ms in which every input fires equally often in every class; 500 to train and 500 to "
        "test. Jitter is the standard deviation of each spike's time. Accuracy in %.",
        on_spike_timing(quick),
        *capacity(arguments.out, quick),
        *ablation(tables, images["MNIST"], quick),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
