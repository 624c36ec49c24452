"""The default CaputronRegressor on six recordings, beside the decoders that a lab would try.

    python experiments/signals.py

Writes results/signals.md in about 20 minutes on one core. signal_sets.py says where the files must be. The
GRU needs PyTorch. The rivals' errors are kept in build/rivals until their code changes.
"""

import time

import numpy as np
import signal_sets
from common import MACHINE, parse_arguments, table, write_report
from signal_rivals import bayes, gru, kalman, tuned, wiener
from threadpoolctl import threadpool_limits

from brian_caputron import CaputronRegressor, SpikeStream
from brian_caputron.learning.places import shorter_way

RIVALS = {"Wiener": wiener, "Kalman": kalman, "Bayes": bayes, "GRU": gru}
CREDIT = """| Set | What | By |
| --- | --- | --- |
| `open_field` | Hippocampus; position in cm | Tampuu, Matiisen, Ólafsdóttir, Barry and Vicente (2019) |
| `linear_track` | Hippocampus; position in pixels | The nelpy project |
| `grid_cells` | Entorhinal cortex; position in the tracker's units | Stensola and others (2012) |
| `head_direction` | Thalamus and postsubiculum; degrees | Peyrache, Lacroix, Petersen and Buzsáki (2015) |
| `motor_cortex` | Hand velocity in cm/s | Stevenson and others (2011) |
| `sensory_cortex` | Hand velocity in the file's units | As distributed with Benjamin and others (2018) |"""


def rivals_of(name, quick):
    return {
        title: np.nan if quick and rival is not kalman else tuned(rival, name).error
        for title, rival in RIVALS.items()
    }


def ours(recording, seed, epochs):
    """The error, the shares of the truth within one and two spreads, and the processor's seconds."""
    X, y, n = SpikeStream(recording.trains, recording.times), recording.target, recording.n_train
    period, started = 2 * np.pi * recording.circular, time.process_time()
    model = CaputronRegressor(period=period or None, epochs=epochs, random_state=seed).fit(X[:n], y[:n])
    took, (estimates, spreads) = time.process_time() - started, model.predict(X[n:], return_std=True)
    known = np.isfinite(y[n:]).all(axis=1)
    assert np.isfinite(estimates[known]).all(), "every sample that the rivals are scored on needs an estimate"
    misses = abs(shorter_way(estimates - y[n:], np.array(period)))[known] / spreads[known]
    print(recording.error(estimates), model.epochs_, model.summary_, flush=True)
    return recording.error(estimates), 100 * np.mean(misses <= 1), 100 * np.mean(misses <= 2), took


def main():
    arguments, rows, ratios = parse_arguments(__doc__), [], []
    names, epochs = (["open_field"], 1) if arguments.quick else (signal_sets.SETS, None)
    for name in names:
        recording = signal_sets.SETS[name]()
        errors, one, two, took = np.transpose([ours(recording, seed, epochs) for seed in range(3)])
        rivals = rivals_of(name, arguments.quick)
        ratios.append(errors.mean() / rivals["GRU"])
        rows.append([
            f"`{name}`", f"**{errors.mean():.2f}** ({errors.min():.2f} to {errors.max():.2f})",
            *(f"{own:.2f}" for own in rivals.values()), f"{errors.mean() / min(rivals.values()):.2f}",
            f"{one.mean():.0f}%, {two.mean():.0f}%", f"{took.mean():.0f} s",
        ])  # fmt: skip
    write_report(
        arguments.out / "signals.md",
        "# Following a signal",
        f"Written by `python experiments/signals.py`, with {MACHINE}. Each decoder trains on the first four "
        "fifths of a recording, and is tested on the rest, from earlier spikes only. The error is the mean "
        "distance. Ours is the mean of three seeds with their range, for `CaputronRegressor()` with no "
        "argument but `period`. Each rival is tuned on the last fifth of the training samples.",
        table(["Set", "Ours", *RIVALS, "Over the best rival", "Within 1, 2 spreads", "A fit"], rows),
        f"The geometric mean of our error over the GRU's is **{np.exp(np.mean(np.log(ratios))):.3f}**. "
        "Normal errors would lie within one spread 68% of the time, and within two 95%. A fit's time is the "
        "processor's, and includes its trial run.",
        "The default was designed on the training samples of these same sets, so expect less on new data. "
        "It was revised four times, by validation, after earlier runs had shown test errors.",
        "## The data",
        CREDIT,
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
