"""Spike counts in bins, and telling them from spike times."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.sources.events import FOR_BINS, MAX_SPIKES, Spikes, are_binary, read_events
from brian_caputron.core.units import duration_ms
from brian_caputron.errors import InputError, warn


def read_counts(counts: Any, dt: Any) -> Spikes:
    width = duration_ms(dt, "dt")
    if not np.iterable(counts) or len(samples := [_checked(*each) for each in enumerate(counts)]) == 0:
        raise InputError("counts holds no samples. It must have the shape (samples, inputs, bins).")
    for number, sample in enumerate(samples):
        if len(sample) != len(samples[0]):
            raise InputError(f"Sample {number} has {len(sample)} inputs, but sample 0 has {len(samples[0])}.")
    if (total := sum(sample.sum(dtype=np.float64) for sample in samples)) > MAX_SPIKES:
        raise InputError(f"The counts add up to {total:,.0f} spikes; the limit is {MAX_SPIKES:,}.")

    def events(sample: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        bins, inputs = np.nonzero(sample.T)
        repeats = sample[inputs, bins].astype(np.int64)
        return np.repeat(inputs, repeats), np.repeat(bins * width, repeats)

    lengths = width * np.array([sample.shape[1] for sample in samples])
    spikes = read_events(map(events, samples), len(samples[0]), lengths.max())
    return spikes._replace(lengths=lengths, bin_width=width)


def _checked(number: int, sample: Any) -> NDArray[Any]:
    if np.ma.is_masked(sample):
        raise InputError(f"Sample {number} has masked counts. Fill them in, or leave those bins out.")
    table = np.asarray(sample)
    if table.ndim != 2 or table.size == 0 or table.dtype.kind not in "biuf":
        raise InputError(
            f"counts must be numbers of shape (samples, inputs, bins), but sample {number} is {table.dtype} "
            f"of shape {table.shape}. For one input, use counts[:, None, :]; for one bin, counts[:, :, None]."
        )
    bad = table < 0
    if table.dtype.kind == "f":
        bad |= ~np.isfinite(table) | (table != np.floor(table))
    if bad.any():
        raise InputError(
            f"Sample {number} has the count {table[bad][0]:g}; counts must be whole and not negative. "
            "Multiply rates by the width of a bin, and round them. For spike times, use from_array."
        )
    return table


def check_not_binned(spikes: Spikes, in_order: bool) -> None:
    """Bins or padding that were taken for times make an input fire again and again at one moment.

    Trains that came ``in_order`` may do so rightly: their times were rounded.
    """
    times = spikes.times
    _warn_of_table(spikes)
    if in_order or len(times) == 0:
        return
    repeats = (times[1:] == times[:-1]) & (spikes.indices[1:] == spikes.indices[:-1])
    first_of_sample = spikes.offsets[(spikes.offsets > 0) & (spikes.offsets < len(times))]
    repeats[first_of_sample - 1] = False
    if repeats.any() and are_binary(times):
        raise InputError(f"The times are all 0 or 1, so this is a raster, not spike times. {FOR_BINS}")
    if repeats.mean() > 0.3 or (repeats & (times[1:] == 0)).mean() > 0.03:
        warn(
            f"{repeats.sum():,} of {len(times):,} spikes repeat another of their own train, as if binned "
            f"counts, or zeros that pad the trains, were taken for times. Pad with NaN. {FOR_BINS}"
        )


def _warn_of_table(spikes: Spikes) -> None:
    """One number for each input, and mostly 0, is a table of counts more likely than one of latencies."""
    times, cells = spikes.times, (len(spikes.offsets) - 1) * spikes.n_inputs
    is_table = len(times) == cells >= 12 and spikes.n_inputs > 2
    if is_table and (are_binary(times) or 0 < np.count_nonzero(times) < cells / 2):
        warn(
            f"{np.mean(times == 0):.0%} of the times are 0, as in a raster or a table of counts, but each "
            f"was taken as a spike. Mark no spike with NaN. {FOR_BINS}"
        )
