"""Spike counts in bins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.units import duration_ms
from brian_caputron.errors import InputError
from brian_caputron.spikes.sources.events import MAX_SPIKES, Spikes, read_events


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
    """The bins that were recorded. NaN or a mask pads a short trial."""
    table = sample.astype(float).filled(np.nan) if np.ma.is_masked(sample) else np.asarray(sample)
    if table.ndim != 2 or table.size == 0 or table.dtype.kind not in "biuf":
        raise InputError(
            f"counts must be numbers of shape (samples, inputs, bins), but sample {number} is {table.dtype} "
            f"of shape {table.shape}. For one input, use counts[:, None, :]; for one bin, counts[:, :, None]."
        )
    if table.dtype.kind == "f" and (missing := np.isnan(table)).any():
        end = missing.any(axis=0).argmax()
        if end == 0 or not missing[:, end:].all():
            raise InputError(
                f"Sample {number} has NaN or a mask in bin {end} of input {missing[:, end].argmax()}. Those "
                "may only pad a trial after its end, in all inputs. Leave out that trial, that input or "
                "those bins."
            )
        table = table[:, :end]
    bad = table < 0
    if table.dtype.kind == "f":
        bad |= ~np.isfinite(table) | (table != np.floor(table))
    if bad.any():
        raise InputError(
            f"Sample {number} has the count {table[bad][0]:g}; counts must be whole and not negative. "
            "Multiply rates by the width of a bin, and round them. For spike times, use from_array."
        )
    return table
