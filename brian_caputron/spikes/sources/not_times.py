"""Counts, rasters, padding and placeholders, which look like spike times in an array."""

import numpy as np
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.spikes.sources.arrays import sample_of_spikes
from brian_caputron.spikes.sources.events import FOR_BINS, Spikes, are_binary

_IF_TIMES = "If they are times, give them their unit, as in numpy.array(times) * brian2.ms."


def check_times(spikes: Spikes, are_in_order: bool) -> None:
    """Plain numbers that were taken for times. ``are_in_order`` says that each train came sorted."""
    times, samples = spikes.times, len(spikes.offsets) - 1
    if len(times) >= 12 and 0.9 <= len(times) / (samples * spikes.n_inputs) <= 1:
        table = np.full((samples, spikes.n_inputs), np.nan)
        table[sample_of_spikes(spikes.offsets), spikes.indices] = times
        if np.count_nonzero(~np.isnan(table)) == len(times):
            table = table[:, ~np.isnan(table).all(axis=0)]
            if np.isnan(table).any():  # a few gaps do not make times of counts
                table = np.where(np.isnan(table), np.nanquantile(table, 0.5, axis=0, method="lower"), table)
            _check_table(table, spikes.duration if spikes.has_known_end else 0)
    if len(times) > 1:
        _check_repeats(spikes, are_in_order)


def _check_repeats(spikes: Spikes, are_in_order: bool) -> None:
    """Bins or padding make an input fire again and again at one moment. So do times that were rounded."""
    times = spikes.times
    repeats = (times[1:] == times[:-1]) & (spikes.indices[1:] == spikes.indices[:-1])
    repeats[spikes.offsets[(spikes.offsets > 0) & (spikes.offsets < len(times))] - 1] = False
    if not repeats.any():
        return
    if not are_in_order and are_binary(times):
        raise InputError(f"The times are all 0 or 1, so this is a raster, not spike times. {FOR_BINS}")
    values, often = np.unique(times[1:][repeats], return_counts=True)
    is_padding = often.max() >= max(3, 0.9 * often.sum()) and values[often.argmax()] in (0, times.max())
    if is_padding or (not are_in_order and repeats.mean() > 0.3):
        raise InputError(
            f"{often.sum():,} of {len(times):,} spikes repeat another of their own train, most at "
            f"{values[often.argmax()]:g} ms, so these are counts, or numbers that pad the trains. Pad with "
            f"NaN. {FOR_BINS}"
        )


def check_trailing_zeros(trains: list[NDArray[np.float64]]) -> None:
    """One zero at the end of a train that is otherwise sorted repeats nothing."""
    padded = [train for train in trains if len(train) > 1 and train[-1] == 0 < train[0]]
    if len(padded) >= 3 and all((np.diff(np.trim_zeros(train, "b")) >= 0).all() for train in trains):
        raise InputError(f"{len(padded):,} sorted trains end in zeros, which pad them. Pad with NaN.")


def _check_table(table: NDArray[np.float64], duration: float) -> None:
    """One number for each input of each sample."""
    if table.shape[1] > 2 and (are_binary(table) or 0 < np.count_nonzero(table) < table.size / 2):
        raise InputError(
            f"{np.mean(table == 0):.0%} of the times are 0, as in a raster or a table of counts. Mark no "
            f"spike with NaN. {FOR_BINS} {_IF_TIMES}"
        )
    varying = table[:, np.ptp(table, axis=0) > 0]
    if len(table) < 8 or varying.size == 0:
        return
    if _are_counts(varying) and (not duration or varying.max() < duration / 5):
        raise InputError(
            f"The times are whole numbers up to {varying.max():g} that scatter as spike counts do. For "
            f"counts, use SpikePatterns.from_counts(counts[:, :, None], dt). {_IF_TIMES} Or give the "
            f"duration, if the trials last at most {5 * varying.max():g} ms."
        )
    values, often = np.unique(varying, return_counts=True)
    if len(values) > 20:  # a placeholder stands apart, whereas clipped times have close neighbours
        is_low = values[0] == 0 and often[0] >= 3 and values[1] > (values[20] - values[1]) / 2
        if is_low or (often[-1] >= 3 and values[-1] > 1.5 * values[-2]):
            end = 0 if is_low else -1
            raise InputError(
                f"{often[end]:,} times are exactly {values[end]:g} and no others are near, as if that number "
                f"stood for no spike or were to pad the table. Use NaN for that. {_IF_TIMES}"
            )


def _are_counts(table: NDArray[np.float64]) -> bool:
    """Counts vary at least about as much as Poisson's, and thin out towards the highest."""
    if (table != np.floor(table)).any():
        return False
    fano, top = np.median(table.var(axis=0, ddof=1) / table.mean(axis=0)), table.max()
    thins_out = np.mean(table > top - np.ptp(table) / 5) < 0.1
    may_be_high = fano <= 2 or (top < 200 and np.median(table) < top / 4)  # Poisson's, or of a few busy units
    return bool(fano >= 0.5 and (top <= 5 or (thins_out and (top <= 50 or may_be_high))))
