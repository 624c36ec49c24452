"""One training of a search. Its result depends on its task alone, not on where or when it runs."""

import copy
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypedDict

from numpy.typing import NDArray
from sklearn.utils import _safe_indexing

from brian_caputron.core.checks import is_number
from brian_caputron.errors import DivergenceError
from brian_caputron.search.splits import Split

Rows = tuple[Any, NDArray[Any]]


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


class Workers(Protocol):
    def run(self, tasks: list[Task]) -> Iterator[Finished]:
        """Results in the order in which they finish."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Job:
    """All that the trainings of one search share. Each worker keeps a copy.

    Start n sets ``seeds[n]``. It then trains and is scored on ``splits[n]``, or, given ``peek`` rows,
    trains on all rows and scores its best epoch on those, as the paper does.
    """

    estimator: Any
    scorer: Any
    rows: Rows
    seeds: list[dict[str, int]]
    splits: list[Split]
    peek: Rows | None

    def train(self, task: Task) -> Outcome:
        started, curve = time.perf_counter(), None
        model = copy.deepcopy(self.estimator).set_params(**dict(task.point), **self.seeds[task.start])
        try:
            if self.peek is None:
                training, validation = (take(self.rows, part) for part in self.splits[task.start])
                score = float(self.scorer(model.fit(*training), *validation))
            else:
                curve = model.fit(*self.rows, validation=self.peek).history_["validation_accuracy"].tolist()
                score = max(curve)
        except DivergenceError:
            score = math.nan
        seconds = round(time.perf_counter() - started, 5)
        return Outcome(score=score if math.isfinite(score) else None, curve=curve, seconds=seconds)


def take(rows: Rows, positions: NDArray[Any]) -> Rows:
    return _safe_indexing(rows[0], positions), rows[1][positions]
