"""One training of a search. Its result depends on its task alone, not on where or when it runs."""

import copy
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

from sklearn import config_context, get_config
from sklearn.base import BaseEstimator

from brian_caputron.core.checks import is_number
from brian_caputron.errors import DivergenceError
from brian_caputron.search.rows import Rows, Split


class Task(NamedTuple):
    point: tuple[tuple[str, float], ...]
    start: int

    @property
    def key(self) -> str:
        """Its name in the journal."""
        return " ".join(f"{name}={value!r}" for name, value in (*self.point, ("start", self.start)))


class Outcome(TypedDict):
    """``score`` is None if the training failed. ``curve`` holds the test accuracy after each epoch."""

    score: float | None
    curve: list[float] | None
    seconds: float


def is_outcome(value: Any) -> bool:
    """For what a journal holds."""
    match value:
        case {"score": score, "curve": None | list() as curve, "seconds": seconds}:
            return all(map(is_number, [0 if score is None else score, seconds, *(curve or ())]))
    return False


Finished = tuple[Task, Outcome]
Run = Callable[[list[Task]], Iterator[Finished]]  # in the order in which they finish


@dataclass(frozen=True)
class Job:
    """All that the trainings of one search share. Each worker keeps a copy.

    Start n sets ``seeds[n]``. It then trains and is scored on ``splits[n]``, or, given ``peek`` rows,
    trains on all rows and scores its best epoch on those, as the paper does.
    """

    estimator: BaseEstimator
    scorer: Callable[..., float]
    rows: Rows
    seeds: list[dict[str, int]]
    splits: list[Split]
    peek: Rows | None
    config: dict[str, Any] = field(default_factory=get_config)

    def train(self, task: Task) -> Outcome:
        started, curve = time.perf_counter(), None
        model = copy.deepcopy(self.estimator).set_params(**dict(task.point), **self.seeds[task.start])
        try:
            with config_context(**self.config):
                if self.peek is None:
                    training, validation = self.rows.divided(self.splits[task.start], model)
                    score = validation.score(training.fit(model), self.scorer)
                else:
                    self.rows.fit(model, validation=(self.peek.X, self.peek.y))
                    score = max(curve := model.history_["validation_accuracy"].tolist())
        except DivergenceError:
            score = math.nan
        seconds = round(time.perf_counter() - started, 5)
        return Outcome(score=score if math.isfinite(score) else None, curve=curve, seconds=seconds)
