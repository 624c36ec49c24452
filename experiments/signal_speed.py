"""What following a signal costs: live, on an hour of 300 units, and on ten times the recording.

    python experiments/signal_speed.py

Writes results/signal_speed.md in about two minutes on one core.
"""

import resource
import time
import tracemalloc

import numpy as np
from common import MACHINE, parse_arguments, table, write_report
from threadpoolctl import threadpool_limits

from brian_caputron import CaputronRegressor, Recurrent, SpikeStream

STEP = 0.02  # s


def recording(seconds, units):
    """Place cells that fire at about 5 Hz on average."""
    rng, times = np.random.default_rng(0), np.arange(STEP, seconds, STEP)
    position = np.sin(times / 2 + np.sin(times / 7))
    rates = (1 + 25 * np.exp(-20 * (position - centre) ** 2) for centre in np.linspace(-1, 1, units))
    spiking = (np.repeat(times, rng.poisson(STEP * own)) for own in rates)
    return [own - STEP * rng.random(len(own)) for own in spiking], times, position


def cost(seconds, units, **settings):
    """Of building the stream, fitting and predicting."""
    trains, times, y = recording(seconds, units)
    started = time.process_time()
    X = SpikeStream(trains, times)
    model = CaputronRegressor(random_state=0, **settings).fit(X, y)
    model.predict(X)
    return time.process_time() - started, model, X


def advance(live, X, rows):
    edges = np.searchsorted(X.spike_times, X.times[rows.start - 1 : rows.stop])
    started = time.process_time()
    for until, first, last in zip(X.times[rows], edges, edges[1:], strict=False):
        live.advance(X.spike_units[first:last], X.spike_times[first:last], until)
    return (time.process_time() - started) / (STEP * (rows.stop - rows.start))


def main():
    arguments = parse_arguments(__doc__)
    _, model, X = cost(300, 100, epochs=1)
    live = model.live(X.times[0], "ms")
    share = advance(live, X, slice(1, 5000))
    tracemalloc.start()
    advance(live, X, slice(5000, 6000))
    before = tracemalloc.get_traced_memory()[0]
    advance(live, X, slice(6000, 11_000))
    grown = tracemalloc.get_traced_memory()[0] - before
    tracemalloc.stop()
    short, long = (cost(seconds, 100, hidden=[Recurrent(128)], epochs=3)[0] for seconds in (300, 3000))
    took, _, hour = cost(3600, 300)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    rows = [
        [
            "`live.advance`: 100 units, 384 neurons, steps of 20 ms",
            f"1/{1 / share:.0f} of the time covered",
        ],
        ["Memory gained in 5,000 further calls", f"{grown:,} bytes"],
        ["Ten times the recording, at three epochs", f"{long / short:.1f} times the time"],
        [
            f"The default on an hour of 300 units, {len(hour.spike_times):,} spikes",
            f"{took:.0f} s, {peak:.2f} GB",
        ],
    ]
    write_report(
        arguments.out / "signal_speed.md",
        "# The cost of following a signal",
        f"Written by `python experiments/signal_speed.py`, with {MACHINE}, on simulated place cells. "
        "Times are the processor's, and cover the stream, the fit and a prediction. Memory is the whole "
        "process's peak.",
        table(["Work", "Cost"], rows),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
