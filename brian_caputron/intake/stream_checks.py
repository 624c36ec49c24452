"""The one way in for a ``SpikeStream``."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brian_caputron.core.units import ROUNDING
from brian_caputron.errors import InputError, warn
from brian_caputron.intake.spike_checks import SpikeProfile
from brian_caputron.spikes.sources.coverage import ANOTHER_UNIT
from brian_caputron.spikes.stream import ONE_CLOCK, SpikeStream, sample_times

FEWEST_FOR_A_PACE = 50  # spikes
MOST_UNRECORDED = 0.5  # of the samples; more look like a mistake of clocks
ONLY_RECORDED = "If they were not recorded, fit on X[X.recorded], y[X.recorded]."


def profile_of(stream: SpikeStream) -> SpikeProfile:
    times, spikes = stream.times, stream.spike_times
    if np.ptp(times) == 0:
        raise InputError(f"{stream} has one moment only. A signal needs samples at several times.")
    if len(spikes) == 0 or not spikes[0] < times.max() or not times.min() < spikes[-1] + np.ptp(times):
        raise InputError(f"No spike lies among the samples of {stream}. {ONE_CLOCK}")
    within = np.diff(np.searchsorted(spikes, [times.min(), times.max()]))[0]
    if within * ANOTHER_UNIT < len(spikes) and within < len(times):
        raise InputError(
            f"Only {within:,} spikes lie among the samples of {stream}, and the spikes run from "
            f"{spikes[0] / 1000:.7g} to {spikes[-1] / 1000:.7g} s. {ONE_CLOCK}"
        )
    paces = (_pace(stream),) * 2 if len(spikes) >= FEWEST_FOR_A_PACE else ()
    return SpikeProfile(stream.names, None, 0.0, None, 0.0, None, 0.0, paces, True)


def check_own_times(X: Any, y: Any) -> None:
    """A pynapple or Neo signal knows its times, which must then be the stream's."""
    if isinstance(X, SpikeStream) and (hasattr(y, "time_support") or hasattr(y, "sampling_rate")):
        own = sample_times(y, "s")
        if own.shape == X.times.shape and abs(own - X.times).max() > ROUNDING:
            raise InputError(
                f"y has other times than {X}. Build the stream on the times of y or, if the shift is meant, "
                "pass numpy.asarray(y)."
            )


def recorded_samples(stream: SpikeStream, known: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Those that are ``known`` and can teach. Time that was not recorded is no silence."""
    if len(known) != len(stream):
        raise InputError(f"X has {len(stream):,} samples, but y has {len(known):,}.")
    if len(lost := stream.times[known & ~stream.recorded] / 1000):
        found = (
            f"{len(lost):,} of {known.sum():,} samples, from {lost.min():.7g} to {lost.max():.7g} s, lie "
            "outside the recording or in a pause of it"
        )
        if len(lost) > MOST_UNRECORDED * known.sum():
            raise InputError(f"{found}. {ONE_CLOCK} {ONLY_RECORDED}")
        warn(f"{found}, and are left out.")
    return known & stream.recorded


def check_new_stream(stream: SpikeStream, profile: SpikeProfile) -> SpikeStream:
    """With the units of training, in their order."""
    if profile.names and stream.names and stream.names != profile.names:
        if lacking := [name for name in profile.names if name not in stream.names]:
            raise InputError(f"X has other units than the model was fitted on: it lacks {lacking[0]!r}.")
        stream = stream[:, profile.names]
    if profile.paces and len(stream.spike_times) >= FEWEST_FOR_A_PACE:
        pace, usual = _pace(stream), profile.paces[0]
        if max(pace, usual) > ANOTHER_UNIT * min(pace, usual) > 0:
            raise InputError(
                f"X has a spike every {pace:.3g} ms, but the training stream had one every {usual:.3g} ms. "
                "One of them is in another unit than it says."
            )
    return stream


def _pace(stream: SpikeStream) -> float:
    """The usual time per spike, whatever pauses there are."""
    run = max(len(stream.spike_times) // 20, 1)
    return float(np.median(np.diff(stream.spike_times[::run]))) / run
