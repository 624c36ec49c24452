"""What the reproduction and the fair test share: trainings in the paper's recipe, each run only once."""

import math
import warnings
from dataclasses import dataclass, fields
from functools import cache, lru_cache
from pathlib import Path

import common
import numpy as np
import pooch
from sklearn.model_selection import train_test_split

from brian_caputron import CaputronClassifier, GaussianFields
from brian_caputron.datasets import load_dataset
from brian_caputron.errors import DivergenceError
from brian_caputron.search.journal import Journal

UCI = ("iris", "liver", "sonar")
TITLES = {"iris": "Iris", "liver": "Liver", "sonar": "Sonar", "mnist": "MNIST"}
QUICK_MNIST_ROWS = 1500
NOISY_LABELS = 0.2
IRRELEVANT_COLUMNS = 20


def parse_arguments(description):
    default = Path(pooch.os_cache("brian-caputron")) / "experiments"
    text = "folder of finished trainings; empty it to train anew (default: %(default)s)"
    arguments = common.parse_arguments(description, cache=(default, text))
    arguments.cache /= "quick" if arguments.quick else "full"
    arguments.cache.mkdir(parents=True, exist_ok=True)
    return arguments


def by_dataset(columns):
    """A markdown table from ``{dataset: {row: cell}}``."""
    titles = dict.fromkeys(title for cells in columns.values() for title in cells)
    rows = [[title, *(cells.get(title, "") for cells in columns.values())] for title in titles]
    return common.table(["", *(TITLES.get(name, name) for name in columns)], rows)


def step_ratio(alpha):
    """How many times larger the step of ``gamma="authors"`` is than that of Equation 13."""
    return 1.0 if alpha == 1 else math.gamma(1 - alpha) / math.gamma(alpha)


@dataclass(frozen=True)
class Run:
    """One training. ``protocol`` is "paper" (training and test rows) or "fair" (validation rows too)."""

    protocol: str
    dataset: str
    alpha: float
    gamma: str
    rate: float
    split: int
    start: int
    condition: str = "clean"
    winner_take_all: bool = True


class Lab:
    def __init__(self, journal, quick):
        self.journal, self.quick = Journal(journal, {"quick": str(quick)}), quick
        self.epochs = 4 if quick else 30
        warnings.filterwarnings("ignore", "The outputs stayed silent")  # expected at the edges of a grid

    def remember(self, what, run, measure):
        """``measure()``, unless the journal has its result already."""
        key = " ".join([what, *(str(getattr(run, field.name)) for field in fields(run))])
        if key not in self.journal.results:
            self.journal.record(key, measure())
        return self.journal.results[key]

    def curve(self, run, rows):
        """Accuracy in % on the "validation" or "test" rows after each epoch; 0 if the training diverged."""

        def measure():
            try:
                return self.fit(run, rows).history_["validation_accuracy"].round(5).tolist()
            except DivergenceError:
                return [0.0] * self.epochs

        return 100 * np.array(self.remember(rows, run, measure))

    def fit(self, run, scored_rows=None):
        rows = self.rows(run)
        return self.model(run).fit(*rows["training"], validation=rows.get(scored_rows))

    def model(self, run):
        rows, seed = self.rows(run), 1000 * run.split + run.start
        model = CaputronClassifier.from_paper(
            run.dataset,
            alpha=run.alpha,
            gamma=run.gamma,
            learning_rate=run.rate,
            epochs=self.epochs,
            winner_take_all=run.winner_take_all,
            random_state=seed,
        )
        X, y = rows["training"]
        if run.protocol == "paper" and run.dataset in UCI:  # the authors take the range from all rows
            everything = _dataset(run.dataset).X
            model.set_params(encoder=GaussianFields(limits=(everything.min(axis=0), everything.max(axis=0))))
        if run.condition == "narrow start":
            shape = (len(np.unique(y)), X.shape[1] * getattr(model.encoder, "n_fields", 1))
            model.set_params(initial_weights=np.random.default_rng([seed, 1]).normal(0.5, 0.05, shape))
        return model

    def rows(self, run):
        return _rows(run.protocol, run.dataset, run.split, run.condition, self.quick)


_dataset = cache(load_dataset)


@lru_cache(maxsize=32)
def _rows(protocol, name, split, condition, quick):
    data, generator = _dataset(name), np.random.default_rng(split)
    X, y, test = data.X, data.y, data.test
    if name == "mnist" and quick:
        X, y, test = (
            X[:QUICK_MNIST_ROWS],
            y[:QUICK_MNIST_ROWS],
            tuple(part[:QUICK_MNIST_ROWS] for part in test),
        )
    if protocol == "paper":
        if test is not None:
            return {"training": (X, y), "test": test}
        held, kept = np.split(generator.permutation(len(y)), [int(0.4 * len(y))])
        return {"training": (X[kept], y[kept]), "test": (X[held], y[held])}

    if condition == "irrelevant inputs":
        X = np.hstack([X, generator.normal(size=(len(X), IRRELEVANT_COLUMNS))])
    if test is None:
        X, X_test, y, y_test = train_test_split(X, y, test_size=1 / 4, stratify=y, random_state=split)
        test = (X_test, y_test)
    if condition == "label noise":  # in the validation rows too: a user has no clean ones
        classes, numbers = np.unique(y, return_inverse=True)
        shifts = generator.integers(1, len(classes), len(y)) * (generator.random(len(y)) < NOISY_LABELS)
        y = classes[(numbers + shifts) % len(classes)]
    share = 1 / 6 if name == "mnist" else 1 / 3
    X, X_validation, y, y_validation = train_test_split(X, y, test_size=share, stratify=y, random_state=split)
    return {"training": (X, y), "validation": (X_validation, y_validation), "test": test}
