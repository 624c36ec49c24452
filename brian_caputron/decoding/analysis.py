"""``decode``: check the trials, and put each question to the decoder that answers it."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich import progress as bars
from rich.console import Console
from sklearn.base import BaseEstimator, clone, is_classifier
from threadpoolctl import threadpool_limits

from brian_caputron.core.checks import check_count, make_generator
from brian_caputron.core.labels import class_numbers
from brian_caputron.core.patterns import SpikePatterns
from brian_caputron.core.progress import Progress
from brian_caputron.decoding import linear
from brian_caputron.decoding.counts import predict_from_counts
from brian_caputron.decoding.folds import make_folds, number_groups
from brian_caputron.decoding.report import DecodingReport
from brian_caputron.decoding.trials import checked_labels, checked_patterns
from brian_caputron.errors import DataWarning, InputTypeError
from brian_caputron.fast.threads import in_threads
from brian_caputron.fitting.backends import count_threads
from brian_caputron.network import CaputronNetwork


def decode(
    patterns: SpikePatterns,
    y: Any,
    groups: Any = None,
    random_state: Any = None,
    *,
    model: Any = None,
    cv: Any = None,
    permutations: int = 999,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> DecodingReport:
    """Find how well the spikes tell each trial's label, whether timing matters, and which units and times do.

    Parameters
    ----------
    patterns, y
        The trials, and the label of each.
    groups
        The session, block or animal of each trial. No group is split between training and testing.
    random_state
        The seed of the folds, the shuffles, and the model unless it has its own.
    model
        A classifier that takes ``SpikePatterns``, in place of ``CaputronNetwork()``.
    cv
        A number of stratified folds (5 by default), a scikit-learn splitter, or (training, test) pairs.
    permutations
        The number of shuffles behind the p-value.
    n_jobs
        Threads, among which the folds are shared. Results do not depend on it.
    progress
        Called as ``progress(done, total)``, in place of the bar that a terminal shows.
    """
    patterns = checked_patterns(patterns)
    labels, classes = checked_labels(y, len(patterns))
    numbers, groups = class_numbers(labels, classes), number_groups(groups, len(labels))
    permutations, threads = check_count("permutations", permutations), count_threads(n_jobs)
    generator = make_generator(random_state)
    seed = _seed(random_state, generator)
    folds = make_folds(cv, numbers, classes.tolist(), groups, seed)
    model, counts = _seeded(model, seed), patterns.counts()

    def answer(number: int) -> _Answers:
        train, test = fold = folds[number]
        fitted = clone(model).fit(patterns[train], labels[train])
        return _Answers(
            classes[class_numbers(np.asarray(fitted.predict(patterns[test])), classes)],
            classes[predict_from_counts(counts, numbers, groups, fold, seed)],
            " ".join(str(getattr(fitted, "summary_", fitted)).split()),
        )

    with threadpool_limits(1), _counting(progress, (len(folds) + 1) * linear.STEPS) as advance:
        answers = []
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)  # given above; a fold would misnumber the trials
            warnings.filterwarnings("ignore", module=r"sklearn\.(linear_model|model_selection)")  # of tuning
            for own in in_threads(answer, range(len(folds)), threads):
                answers.append(own)
                advance(linear.STEPS)
        findings = linear.examine(patterns, numbers, groups, folds, permutations, generator, threads, advance)
    tested, order = np.unique(np.concatenate([fold.test for fold in folds]), return_index=True)
    return DecodingReport(
        **findings._asdict(),
        classes=classes,
        labels=labels,
        groups=groups,
        patterns=patterns,
        folds=folds,
        tested=tested,
        predicted=np.concatenate([own.of_model for own in answers])[order],
        count_predicted=np.concatenate([own.of_counts for own in answers])[order],
        models=tuple(own.model for own in answers),
        permutations=permutations,
    )


class _Answers(NamedTuple):
    of_model: NDArray[Any]
    of_counts: NDArray[Any]
    model: str


def _seed(random_state: Any, generator: np.random.Generator) -> int:
    """A number stays as it is, so that the folds are those of scikit-learn's splitter with that seed."""
    is_seed = isinstance(random_state, Integral) and int(random_state) < 2**32
    return int(random_state if is_seed else generator.integers(2**32))


def _seeded(model: Any, seed: int) -> Any:
    if model is None:
        return CaputronNetwork(random_state=seed)
    if not (isinstance(model, BaseEstimator) and is_classifier(model)):
        raise InputTypeError(f"model must be a classifier, such as CaputronNetwork(), not {model!r:.60}.")
    settings = model.get_params().items()
    unset = [name for name, value in settings if name.split("__")[-1] == "random_state" and value is None]
    return clone(model).set_params(**dict.fromkeys(unset, seed))


@contextmanager
def _counting(progress: Progress | None, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function that counts steps as done, for the user's callback or else for a terminal's bar."""
    console = Console(stderr=True)
    is_shown = progress is None and console.is_terminal
    bar = bars.Progress(console=console, transient=True, redirect_stdout=False)
    task = bar.add_task("Decoding", total=total)

    def advance(steps: int) -> None:
        bar.advance(task, steps)
        if progress is not None:
            progress(int(bar.tasks[0].completed), total)

    with bar if is_shown else nullcontext():
        advance(0)
        yield advance
