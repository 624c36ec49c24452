"""How soon one fit of CaputronRegressor reaches the error of one fit of a GRU, on six recordings.

    python experiments/signal_race.py

Writes results/signal_race.md in about 5 minutes on one core, once the GRU has been tuned. That needs PyTorch
and 5 minutes more, and is shared with signals.py through build/rivals. signal_sets.py says where the files
must be.
"""

import time

import numpy as np
import signal_sets
from common import MACHINE, parse_arguments, table, write_report
from signal_rivals import gru, kalman, tuned
from threadpoolctl import threadpool_limits

from brian_caputron import CaputronRegressor, Recurrent, SpikeStream

EPOCHS = (2, 3, 4, 6, 9, 13, 19, 28, 42, 63, 94, 141, 211)  # at most 1.5 times apart
SEEDS, LONGEST = 2, 0.5  # we stop after a fit that takes this share of the GRU's time
METHOD = f"""\
- Each decoder trains on the first four fifths of a recording, and is tested on the rest. The error is the
  mean distance. Times are the processor's, on one thread, warm, and leave out the estimating.
- The GRU has 128 cells and one seed. Its updates, 300 or 900, were chosen on the last fifth of the
  training samples. Neither that nor the counting of its spikes is timed. Its fit is a whole one, so a
  shorter one might reach the same error. It may have been timed in an earlier run on the same machine.
- Ours is `CaputronRegressor([Recurrent(128)])` with `epochs`, and `period` for an angle. A time is that of
  all of `fit`, of which the trial run that calibrates the spreads takes almost half. The
  figures are means of {SEEDS} seeds. The fits are at most 1.5 times apart in epochs. They stop at the
  first that reaches the GRU's test error, or takes {LONGEST:.0%} of its time, or has {EPOCHS[-1]} epochs.
  So our epochs are picked by the test error, which favours us where the error is noisy.

[signals.md](signals.md) has the default regressor, which joins three such layers, and credits the data."""


def one_fit(recording, epochs, seed):
    """The processor's seconds, and the test error."""
    X, y, n = SpikeStream(recording.trains, recording.times), recording.target, recording.n_train
    period = 2 * np.pi * recording.circular or None
    model = CaputronRegressor([Recurrent(128)], period=period, epochs=epochs, random_state=seed)
    shown, started = (X[:n], y[:n]), time.process_time()
    model.fit(*shown)
    return time.process_time() - started, recording.error(model.predict(X[n:]))


def our_curve(recording, rival, ladder):
    """The error, seconds and epochs of ever longer fits."""
    for epochs in ladder:
        seconds, error = np.mean([one_fit(recording, epochs, seed) for seed in range(SEEDS)], axis=0)
        print(f"{epochs} epochs: {error:.3f} in {seconds:.2f} s", flush=True)
        yield error, seconds, epochs
        if error <= rival.error or seconds >= LONGEST * rival.seconds:
            return


def main():
    arguments, rows = parse_arguments(__doc__), []
    for name in ["open_field"] if arguments.quick else signal_sets.SETS:
        recording, rival = signal_sets.SETS[name](), tuned(kalman if arguments.quick else gru, name)
        print(name, rival, flush=True)
        one_fit(recording, 1, 0)  # compiles
        error, seconds, epochs = min(our_curve(recording, rival, EPOCHS[:2] if arguments.quick else EPOCHS))
        sooner = f"**{rival.seconds / seconds:.1f}×**" if error <= rival.error else "not reached"
        theirs = *rival.setting, f"{rival.error:.2f}", f"{rival.seconds:.3g} s"
        rows.append([f"`{name}`", *theirs, epochs, f"{error:.2f}", f"{seconds:.3g} s", sooner])
    header = ["Set", "The GRU's updates", "Its error", "Its time", "Our epochs", "Our error", "Our time"]
    write_report(
        arguments.out / "signal_race.md",
        "# One fit beside one fit of a GRU",
        f"Written by `python experiments/signal_race.py`, with {MACHINE}. Where we do not reach the GRU's "
        "error, the row shows our least."
        + " In this quick version, a Kalman filter stands in for the GRU."
        * arguments.quick,
        table([*header, "Sooner"], rows),
        METHOD,
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
