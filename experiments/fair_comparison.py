"""The fair test's measurements: each rule gets its rate from validation rows, then meets the test rows."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from paper_trainings import Run, step_ratio
from scipy import stats

from brian_caputron.estimators.one_layer.recipes import paper_recipe

LATE, EARLY = slice(-10, None), slice(0, 5)  # epochs
TEST_TO_OTHER_ROWS = 1 / 3


@dataclass(frozen=True)
class Method:
    alpha: float
    gamma: str = "equation"


DESCENT = Method(1.0)


class Comparison:
    """One data set under one condition. Every measure returns one value for each replicate.

    A replicate is a split of a UCI set, averaged over its starts and tuned on its own validation rows.
    MNIST has one split; a replicate is one start, and the first start tunes for all.
    """

    def __init__(self, lab, dataset, starts, condition="clean"):
        self.lab, self.dataset, self.condition = lab, dataset, condition
        self.paper_rate = paper_recipe(dataset)["learning_rate"]
        if dataset == "mnist":
            self.doublings = np.arange(-1, 6)
            self.replicates = [(0, [0], [start]) for start in range(2 if lab.quick else 5)]
        else:
            self.doublings = np.arange(-1, 9)
            starts = range(1 if lab.quick else starts)
            self.replicates = [(split, starts, starts) for split in range(2 if lab.quick else 30)]

    def ladder(self, method):
        """Equally many rates for every rule, in doublings from the paper's, that cover the same steps."""
        shift = round(np.log2(step_ratio(method.alpha))) if method.gamma == "authors" else 0
        return (self.paper_rate * 2.0 ** (self.doublings - shift)).tolist()

    def validation(self, method, epochs=LATE):
        """Of shape (replicates, rates)."""
        return np.array(
            [
                [
                    self._curves(method, rate, split, starts, "validation")[:, epochs].mean()
                    for rate in self.ladder(method)
                ]
                for split, starts, _ in self.replicates
            ]
        )

    def tuned_rates(self, method, epochs=LATE):
        return np.take(self.ladder(method), self.validation(method, epochs).argmax(axis=1))

    def test_curves(self, method, rates):
        """Of shape (replicates, starts, epochs). ``method`` and ``rates`` may hold one for each replicate."""
        return np.array([self._curves(*setting, "test") for setting in self._settings(method, rates)])

    def accuracy(self, method, rates=None, epochs=LATE):
        """Test accuracy, averaged over ``epochs``. Unless given, the rate is tuned for those same epochs."""
        rates = self.tuned_rates(method, epochs) if rates is None else rates
        return self.test_curves(method, rates)[:, :, epochs].mean(axis=(1, 2))

    def accuracy_with_tuned_order(self, methods):
        best = np.argmax([self.validation(method).max(axis=1) for method in methods], axis=0)
        rates = np.array([self.tuned_rates(method) for method in methods])
        return self.accuracy([methods[choice] for choice in best], rates[best, np.arange(len(best))])

    def accuracy_after_pruning(self, method, shares):
        """Of shape (shares, replicates), at the rates that were tuned without pruning."""
        settings = self._settings(method, self.tuned_rates(method))
        return np.array([self._pruned(*each, shares, "test").mean(axis=0) for each in settings]).T

    def accuracy_tuned_for_pruning(self, method, shares, tuning_starts, starts):
        """Of shape (shares, starts), on the first split. Each share gets the rate that suits it."""
        ladder = self.ladder(method)
        validation = [self._pruned(method, rate, 0, tuning_starts, shares, "validation") for rate in ladder]
        best = np.mean(validation, axis=1).argmax(axis=0)
        return np.array(
            [
                self._pruned(method, ladder[at], 0, starts, shares, "test")[:, row]
                for row, at in enumerate(best)
            ]
        )

    def difference(self, values, reference):
        """The mean paired difference and half the width of its 95% interval."""
        return paired_interval(values - reference, 0 if self.dataset == "mnist" else TEST_TO_OTHER_ROWS)

    def _settings(self, method, rates):
        count = len(self.replicates)
        methods = method if isinstance(method, list) else [method] * count
        each = zip(methods, np.broadcast_to(rates, count).tolist(), self.replicates, strict=True)
        return [(method, rate, split, starts) for method, rate, (split, _, starts) in each]

    def _runs(self, method, rate, split, starts):
        first = Run("fair", self.dataset, method.alpha, method.gamma, rate, split, 0, self.condition)
        return [replace(first, start=start) for start in starts]

    def _pruned(self, method, rate, split, starts, shares, rows):
        """Of shape (starts, shares): the last epoch's model without each output's weakest synapses."""

        def measure(run):
            model, scores = self.lab.fit(run), []
            weights = model.weights_.copy()
            for share in shares:
                weakest = np.abs(weights) < np.quantile(np.abs(weights), share, axis=1, keepdims=True)
                model.weights_ = np.where(weakest, 0, weights)
                scores.append(100 * model.score(*self.lab.rows(run)[rows]))
            return scores

        runs = self._runs(method, rate, split, starts)
        return np.array(
            [self.lab.remember(f"{rows} pruned {shares}", run, partial(measure, run)) for run in runs]
        )

    def _curves(self, method, rate, split, starts, rows):
        return np.array([self.lab.curve(run, rows) for run in self._runs(method, rate, split, starts)])


def paired_interval(differences, overlap):
    """Nadeau and Bengio's corrected t interval. ``overlap`` is test rows / other rows, or 0 for a plain one.

    Splits share rows, so the variance of their mean is s²·(1/n + overlap), however many there are.
    """
    count = len(differences)
    error = np.sqrt(np.var(differences, ddof=1) * (1 / count + overlap))
    return float(np.mean(differences)), float(stats.t.ppf(0.975, count - 1) * error)
