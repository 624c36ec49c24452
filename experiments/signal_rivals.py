"""The usual decoders of a continuous signal.

Each learns from the first n rows of the counts C and the points Y, and returns a function that estimates
every row. What ``tuned`` finds is kept in build/rivals until that rival's code or settings change.
"""

import inspect
import time
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import signal_sets
from joblib import Memory
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge


def wiener(C, Y, n, lags, penalty):
    padded, known = np.vstack([np.zeros((lags, C.shape[1])), np.sqrt(C)]), np.isfinite(Y[:n]).all(axis=1)
    X = np.hstack([padded[lags - lag : len(padded) - lag] for lag in range(lags)], dtype=np.float32)
    model = Ridge(penalty).fit(X[:n][known], Y[:n][known])
    return lambda: model.predict(X)


def kalman(C, Y, n, doubt):
    """The state is the target and its change. The gain is the steady one."""
    state = np.c_[Y, np.diff(Y, axis=0, prepend=np.nan)][:n]
    mean, X = np.nanmean(state, axis=0), np.sqrt(C) - np.sqrt(C[:n]).mean(axis=0)
    rows = np.flatnonzero(np.isfinite(state[:-1] + state[1:]).all(axis=1))
    now, then = state[rows] - mean, state[rows + 1] - mean
    A, H = np.linalg.lstsq(now, then, rcond=None)[0].T, np.linalg.lstsq(now, X[rows], rcond=None)[0].T
    W, R = np.cov((then - now @ A.T).T), doubt * np.cov((X[rows] - now @ H.T).T) + 1e-3 * np.eye(X.shape[1])
    P = W
    for _ in range(200):
        P = A @ P @ A.T + W
        gain = np.linalg.solve(H @ P @ H.T + R, H @ P).T
        P = P - gain @ H @ P

    def estimate():
        x, estimates = np.zeros(len(A)), []
        for seen in X:
            x = A @ x + gain @ (seen - H @ A @ x)
            estimates.append(x + mean)
        return np.array(estimates)[:, : Y.shape[1]]

    return estimate


def bayes(C, Y, n, width, trust):
    """Poisson tuning curves at 200 places, and a filter with the training path's own transitions."""
    known = np.flatnonzero(np.isfinite(Y[: n - 1] + Y[1:n]).all(axis=1))
    places = KMeans(200, n_init=1, random_state=0).fit(Y[known[:: 1 + len(known) // 5000]]).cluster_centers_
    near = lambda rows, scale: softmax(-cdist(Y[rows], places, "sqeuclidean") / (2 * scale**2), axis=1)  # noqa: E731
    spread_of_y = np.sqrt(Y[known].var(axis=0).sum())
    wide, narrow = near(known, width * spread_of_y), near(known, 0.05 * spread_of_y)
    rates = wide.T @ C[known] / wide.sum(axis=0)[:, None] + 0.02 * C[known].mean(axis=0) + 1e-4
    moves = narrow.T @ near(known + 1, 0.05 * spread_of_y) + 1e-4
    moves /= moves.sum(axis=1, keepdims=True)

    def estimate():
        belief, estimates = np.ones(200), []
        for likelihood in softmax(trust * (C @ np.log(rates).T - rates.sum(axis=1)), axis=1):
            belief = belief @ moves * likelihood
            belief /= belief.sum()
            estimates.append(belief @ places)
        return np.array(estimates)

    return estimate


def gru(C, Y, n, updates):
    import torch
    from torch.nn.functional import dropout

    torch.set_num_threads(1)
    torch.manual_seed(0)
    X, rng = np.sqrt(C), np.random.default_rng(0)
    X = torch.tensor((X - X[:n].mean(0)) / np.sqrt(X[:n].var(0) + 0.1 * X[:n].var(0).mean())).float()
    mean, scale = np.nanmean(Y[:n], axis=0), np.sqrt(np.nanvar(Y[:n], axis=0).mean())
    Z = torch.tensor((Y - mean) / scale).float()
    cells, out = torch.nn.GRU(C.shape[1], 128, batch_first=True), torch.nn.Linear(128, Y.shape[1])
    optimiser = torch.optim.AdamW([*cells.parameters(), *out.parameters()], weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=updates, pct_start=0.1)
    for _ in range(updates):
        rows = torch.tensor(rng.integers(n - 48, size=(32, 1)) + np.arange(48))
        got, wanted = out(dropout(cells(dropout(X[rows], 0.25))[0], 0.25))[:, 12:], Z[rows][:, 12:]
        optimiser.zero_grad()
        ((got - wanted.nan_to_num()) ** 2 * wanted.isfinite()).mean().backward()
        optimiser.step()
        schedule.step()
    return torch.no_grad()(lambda: out(cells(X[None])[0][0]).numpy() * scale + mean)


SETTINGS = {
    wiener: list(product((5, 10, 20), (10, 100, 1000))),
    kalman: [(1,), (3,), (10,)],
    bayes: list(product((0.07, 0.15), (0.3, 1))),
    gru: [(300,), (900,)],
}


class Tuned(NamedTuple):
    error: float  # on the test rows
    setting: tuple
    seconds: float  # the processor's, for the last fit alone: without counting, tuning or estimating


def tuned(rival, name):
    """The rival's setting is chosen on the last fifth of the training rows of the set ``name``."""
    return Tuned(*tune(rival, name, SETTINGS[rival], inspect.getsource(rival)))


@Memory(Path(__file__).parents[1] / "build/rivals", verbose=0).cache
def tune(rival, name, settings, code):
    recording = signal_sets.SETS[name]()
    C, Y, n = recording.counts(), recording.points, recording.n_train
    inner = int(0.8 * n)

    def tried(setting):
        return recording.error(rival(C[:n], Y[:n], inner, *setting)()[inner:], slice(inner, n))

    setting = min(settings, key=tried)  # which also warms it up
    started = time.process_time()
    estimate = rival(C, Y, n, *setting)
    seconds = time.process_time() - started
    return recording.error(estimate()[n:]), setting, seconds
