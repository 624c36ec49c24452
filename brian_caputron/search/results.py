"""The record of a search, laid out as scikit-learn's ``cv_results_``."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.exceptions import FitFailedWarning

from brian_caputron.errors import InputError, warn
from brian_caputron.search.training import Outcome

Candidate = tuple[dict[str, float], list[Outcome]]
"""A member's parameters in one generation, and the outcome of each start."""


def scores_of(candidates: list[Candidate]) -> NDArray[np.float64]:
    """Of shape (candidates, starts), with NaN for a training that failed."""
    return np.array(
        [[outcome["score"] for outcome in outcomes] for _, outcomes in candidates], dtype=np.float64
    )


def curves_of(candidates: list[Candidate]) -> NDArray[np.float64]:
    """Of shape (candidates, starts, epochs)."""
    curves = [[outcome["curve"] for outcome in outcomes] for _, outcomes in candidates]
    failed = [np.nan] * max(len(curve or ()) for starts in curves for curve in starts)
    return np.array([[curve or failed for curve in starts] for starts in curves])


def results_table(candidates: list[Candidate], members: int) -> dict[str, Any]:
    points, scores = [point for point, _ in candidates], scores_of(candidates)
    generation, member = np.divmod(np.arange(len(points)), members)
    means = scores.mean(axis=1)
    return {
        "generation": generation,
        "member": member,
        "params": points,
        **{f"param_{name}": np.array([point[name] for point in points]) for name in points[0]},
        **{f"split{start}_test_score": column for start, column in enumerate(scores.T)},
        "mean_test_score": means,
        "std_test_score": scores.std(axis=1),
        "rank_test_score": rankdata(np.where(np.isnan(means), np.inf, -means), method="min").astype(np.int32),
        "n_failed": np.isnan(scores).sum(axis=1),
        "mean_fit_time": np.array(
            [np.mean([each["seconds"] for each in starts]) for _, starts in candidates]
        ),
    }


def best_candidate(results: dict[str, Any]) -> int:
    """Of the fittest, the most central. Easy data ties many, and one at the edge may be about to fail."""
    fittest = np.flatnonzero(results["rank_test_score"] == 1)
    values = [results[f"param_{name}"][fittest] for name in results["params"][0]]
    ranks = rankdata(values, method="dense", axis=1)
    middle = (ranks.max(axis=1, keepdims=True) + 1) / 2
    return int(fittest[((ranks - middle) ** 2).sum(axis=0).argmin()])


def report_failures(results: dict[str, Any], starts: int) -> None:
    failed = results["n_failed"]
    if not failed.any():
        return
    first = ", ".join(
        f"{name}={value:g}" for name, value in results["params"][np.flatnonzero(failed)[0]].items()
    )
    account = f"{failed.sum():,} of {len(failed) * starts:,} trainings diverged, the first at {first}."
    if failed.all():
        raise InputError(f"{account} No candidate is left. Lower learning_rate, or narrow the bounds.")
    warn(f"{account} Their candidates count as failed.", FitFailedWarning)
