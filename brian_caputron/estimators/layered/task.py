"""What a network's recipe may know of the training samples."""

import math
from typing import Any

from brian_caputron.core.grid import TimeGrid
from brian_caputron.engines.fast.encode import as_raster
from brian_caputron.intake.samples import Samples
from brian_caputron.spikes.encoders import LATEST_STEP, Encoder, LinearLatency
from brian_caputron.spikes.inputs import EncodedRows
from brian_caputron.spikes.patterns import SpikePatterns, covered_duration
from brian_caputron.spikes.quantile_fields import QuantileFields

ROWS_ENCODED = 200


def measure_input(
    samples: Samples, encoder: Encoder | None, grid: TimeGrid | None
) -> tuple[int, dict[str, Any]]:
    """The number of inputs, and the fields of a ``Task`` that describe their spikes."""
    if isinstance(samples, SpikePatterns):
        duration = min(covered_duration(samples), math.inf if grid is None else grid.steps * grid.dt)
        spikes = len(samples.times) / len(samples)
        return samples.n_inputs, {
            "spikes": spikes,
            "duration": duration,
            "input_steps": None,
            "source_dt": samples.dt,
        }
    assert encoder is not None
    is_latency = isinstance(encoder, LinearLatency | QuantileFields)
    steps = getattr(encoder, "latest", LATEST_STEP) + 1 if is_latency else TimeGrid().steps
    steps = steps if grid is None else min(steps, grid.steps)
    some = as_raster(EncodedRows(encoder, samples[:: math.ceil(len(samples) / ROWS_ENCODED)]), steps)
    duration = steps * (grid.dt if grid else 1.0)
    return some.n_inputs, {"spikes": len(some.steps) / len(some), "duration": duration, "input_steps": steps}
