"""Input layers that show one sample in each trial."""

from typing import Any

import numpy as np
from brian2 import BrianObject, NetworkOperation, NeuronGroup, ms
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone

from brian_caputron.core.checks import check_count
from brian_caputron.core.grid import TimeGrid
from brian_caputron.engines.brian.order import firing_of, require_order
from brian_caputron.engines.brian.shared_code import share_code
from brian_caputron.engines.brian.support import require_runtime, state
from brian_caputron.errors import InputError, InputTypeError
from brian_caputron.model.network import THRESHOLD
from brian_caputron.spikes.encoders import Encoder
from brian_caputron.spikes.inputs import EncodedRows, Inputs, Raster
from brian_caputron.spikes.patterns import SpikePatterns, rasterize

ENCODER = """
drive : 1
charge : 1
was_below : boolean
"""
INTEGRATE = f"""
was_below = charge < {THRESHOLD}
charge += drive
"""
CROSSING = f"was_below and charge >= {THRESHOLD}"  # Equation 9
ON_SHOW = """
sample : integer (shared)
is_spent : boolean (shared)  # a trainer has ended the trial of this sample
"""
LONG_BEFORE = -(2**31)  # the step of a paused PatternGroup


class InputGroup(NeuronGroup):
    """Shows its samples in order, and starts again after the last. ``sample`` is the one on show."""

    _feeder: BrianObject  # makes ready the spikes of each step

    def __init__(
        self, n_samples: int, n_inputs: int, copies: int, model: str, spike: str, **options: Any
    ) -> None:
        if n_samples == 0:
            raise InputError(f"{type(self).__name__} needs at least one sample.")
        self._n_samples, self._copies = n_samples, check_count("copies", copies)
        # As an event, the spike needs no reset, which Brian2 would run in every step even if it were empty.
        options["events"] = {**options.get("events", {}), "spike": spike}
        super().__init__(copies * n_inputs, model + ON_SHOW, **options)

    def before_run(self, run_namespace: Any = None) -> None:
        require_order(self._feeder, firing_of(self))
        share_code(self)
        super().before_run(run_namespace)

    def show(self, sample: int) -> None:
        """Return to rest and begin to show ``sample``; further copies show the samples after it."""
        state(self, "sample")[:] = sample % self._n_samples
        state(self, "is_spent")[:] = False
        self._begin()

    def reset_trial(self) -> None:
        """Go on to the next sample. A ``CaputronTrainer`` does so between trials."""
        self.show(int(state(self, "sample")[0]) + self._copies)

    def _pause(self) -> None:
        raise NotImplementedError

    def _on_show(self) -> NDArray[np.int64]:
        return (state(self, "sample")[0] + np.arange(self._copies)) % self._n_samples

    def _begin(self) -> None:
        raise NotImplementedError


class EncoderGroup(InputGroup):
    """Integrate-and-fire neurons that turn one row of ``X`` into spikes in each trial.

    At every step a neuron adds its ``drive`` to its ``charge``, and it fires once, when that reaches 1.
    An ``encoder`` that has not been fitted is copied and fitted to ``X``. With ``copies``, that many rows
    are shown side by side. Further options are those of ``NeuronGroup``.
    """

    def __init__(self, encoder: Encoder, X: ArrayLike, *, copies: int = 1, **options: Any) -> None:
        if not isinstance(encoder, Encoder):
            raise InputTypeError(
                f"encoder must be an Encoder, such as GaussianFields(), not {encoder!r:.60}."
            )
        rows = np.asarray(X)
        if rows.ndim != 2 or not rows.size:
            raise InputError(f"X must have shape (samples, features), neither of them 0, not {rows.shape}.")
        if rows.dtype.kind not in "biuf":
            try:
                rows = rows.astype(np.float64)
            except (TypeError, ValueError) as error:
                raise InputError(
                    f"X must hold numbers ({error}). For categories, use a fitted classifier's to_brian(X)."
                ) from None
        if not encoder.accepts_missing and not np.isfinite(rows).all():
            raise InputError(f"X holds NaN or infinite values, which {type(encoder).__name__} cannot encode.")
        if not any(name.endswith("_") for name in vars(encoder)):
            encoder = clone(encoder).fit(rows)
        self._rows = EncodedRows(encoder, rows)
        options.setdefault("name", "encodergroup*")
        super().__init__(len(rows), self._rows.n_inputs, copies, ENCODER, CROSSING, **options)
        self._feeder = self.run_regularly(INTEGRATE, when="groups", name=f"{self.name}_integrate")
        self.drive = self._rows.drives(np.arange(copies) % len(rows)).ravel()

    def _pause(self) -> None:
        state(self, "drive")[:] = 0

    def _begin(self) -> None:
        state(self, "drive")[:] = self._rows.drives(self._on_show()).ravel()
        state(self, "charge")[:] = 0


class PatternGroup(InputGroup):
    """Replays one sample of ``SpikePatterns`` in each trial.

    Unlike a ``SpikeGeneratorGroup``, it takes several spikes of one input in one step: the neuron fires
    once, and ``TempotronSynapses`` weigh that spike by ``spikes_in_step``. Options are as for
    ``EncoderGroup``.
    """

    def __init__(self, patterns: SpikePatterns | Raster, *, copies: int = 1, **options: Any) -> None:
        require_runtime("PatternGroup")
        if not isinstance(patterns, SpikePatterns | Raster):
            raise InputTypeError(
                f"patterns must be SpikePatterns, not a {type(patterns).__name__}. "
                "SpikePatterns.from_events makes them from (indices, times) pairs."
            )
        self._patterns = patterns
        self._raster = patterns if isinstance(patterns, Raster) else None
        self._merged_for = -1
        self._merged: tuple[NDArray[np.integer], ...] = (np.empty(0, np.int64),) * 2
        options.setdefault("name", "patterngroup*")
        model = "spikes_in_step : integer\nstep : integer (shared)"
        super().__init__(len(patterns), patterns.n_inputs, copies, model, "spikes_in_step > 0", **options)
        self._feeder = NetworkOperation(
            self._replay, clock=self.clock, when="groups", name=f"{self.name}_replay"
        )
        self.contained_objects.append(self._feeder)

    def before_run(self, run_namespace: Any = None) -> None:
        if isinstance(self._patterns, SpikePatterns):  # dt is final only now
            dt = float(self.clock.dt / ms)
            grid = TimeGrid(int(self._patterns.times.max(initial=0) / dt) + 2, dt)
            self._raster, self._merged_for = rasterize(self._patterns, grid), -1
        super().before_run(run_namespace)

    def _pause(self) -> None:
        state(self, "step")[:] = LONG_BEFORE

    def _begin(self) -> None:
        state(self, "step")[:] = 0

    def _replay(self) -> None:
        if self._merged_for != state(self, "sample")[0]:
            self._merge_copies()
        step, (indices, steps) = state(self, "step"), self._merged
        counts, now = state(self, "spikes_in_step"), int(step[0])
        firing = indices[steps.searchsorted(now) : steps.searchsorted(now + 1)]
        counts[:] = np.bincount(firing, minlength=len(counts))
        step += 1

    def _merge_copies(self) -> None:
        """Gather the spikes of all samples on show, sorted by step."""
        raster = self._raster
        assert raster is not None
        spikes = [raster.spikes(sample) for sample in self._on_show()]
        indices = np.concatenate([own + copy * raster.n_inputs for copy, (own, _) in enumerate(spikes)])
        steps = np.concatenate([own for _, own in spikes])
        order = np.argsort(steps, kind="stable")
        self._merged = indices[order], steps[order].astype(np.int64)
        self._merged_for = int(state(self, "sample")[0])


def pause(group: InputGroup) -> None:
    """Keep ``group`` silent until its next ``show``."""
    group._pause()


def is_partial(group: InputGroup, trial: float) -> bool:
    """Whether ``group`` holds one recording, which goes on past a trial of so many seconds."""
    if not isinstance(group, PatternGroup) or group._n_samples > 1 or group._raster is None:
        return False
    return bool(group._raster.spikes(0)[1].max(initial=0) >= round(trial / group.clock.dt_))


def replace_samples(group: PatternGroup, raster: Raster) -> None:
    """Let ``group`` show these samples from now on, beginning with the first."""
    group._patterns = group._raster = raster
    group._n_samples, group._merged_for = len(raster), -1
    group.show(0)


def input_group(inputs: Inputs, **options: Any) -> InputGroup:
    """The group that shows an engine's ``inputs``."""
    if isinstance(inputs, Raster):
        return PatternGroup(inputs, **options)
    return EncoderGroup(inputs.encoder, inputs.rows, **options)
