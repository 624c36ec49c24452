"""Lays a script's trials on a model's steps, and keeps that time in Brian2's own code, so on any device."""

import math
from dataclasses import dataclass

import numpy as np
from brian2 import Clock, Group, NeuronGroup, Quantity, Synapses, TimedArray, get_device, ms
from brian2.devices.device import RuntimeDevice
from numpy.typing import NDArray

from brian_caputron.brian.training.timetable import check_apart, spans
from brian_caputron.errors import InputError
from brian_caputron.intake.spike_checks import SHORTER, SpikeProfile
from brian_caputron.model.network import Array, Network

SLACK = 1e-3  # of a step, as in Brian2
NEVER_AGAIN = 1e15  # steps

KEEPER = """
trial_number : integer
trial_step : integer  # -1 between trials
trial_last : integer
trial_shift : second
trial_closes : second
trial_elapsed : integer  # steps since the first
"""
KEEP_TIME = """
trial_is_over = int(trial_step < 0 or trial_step == trial_last)
trial_next = trial_number + 1
trial_is_due = {now} >= trial_starts((trial_next % {count})*dt) + (trial_next//{count})*{cycle!r}
trial_begins = trial_is_over*int(trial_is_due)
trial_number += trial_begins
trial_step = (1 - trial_is_over)*(trial_step + 1) + trial_is_over*(trial_begins - 1)
trial_last = int(trial_steps((trial_number % {count})*dt)) - 1
trial_elapsed += 1
"""
KEEP_WINDOW = """
trial_shift = trial_shifts((trial_number % {count})*dt)*ms
trial_closes = t - trial_step*dt + trial_windows((trial_number % {count})*dt)*ms
"""
PASS_ON = f"""
is_due = abs(delay - trial_shift) < {SLACK}*dt and t < trial_closes - {SLACK}*dt
arrived_post += int(is_due and trial_step >= 0)
"""


@dataclass(frozen=True, eq=False)
class Slots:
    """For each trial, the model's step at which it ``starts``, and the number of ``steps`` that it runs.

    A trial that begins between two steps waits for the next, and so do its spikes, by one of the ``shifts``.
    The model hears the source for one of the ``windows``. Both are in ms. All repeats after ``cycle`` steps.
    """

    starts: NDArray[np.int64]
    steps: NDArray[np.int64]
    shifts: Array
    windows: Array
    cycle: float
    has_onsets: bool

    @classmethod
    def of(
        cls,
        trial: Quantity,
        onsets: Quantity | None,
        network: Network,
        fitted: SpikeProfile | None,
        tick: float,
    ) -> "Slots":
        """``tick`` is the source's dt in ms."""
        (begins, lengths), dt = spans(trial, onsets), network.grid.dt
        lengths, repeats, ticks = 1000 * lengths, begins is None, dt / tick
        if begins is None:
            if not (is_whole(lengths / tick) or is_whole(lengths / dt)):
                raise InputError(f"trial ({trial}) must be a whole number of steps of dt ({tick * ms}).")
            begins = lengths * np.arange(1 + (1 if is_whole(lengths / dt) else max(round(ticks), 1)))
        else:
            check_apart(
                begins, lengths / 1000, *(_next_step(1000 * begins + end, tick) for end in (0, lengths))
            )
            begins = 1000 * begins
        lengths, starts = np.broadcast_to(lengths, begins.shape), _next_step(begins, dt)
        if is_whole(ticks):
            shifts = (starts * round(ticks) - _next_step(begins, tick)) * tick
        elif is_whole(begins / dt) or is_whole(1 / ticks):
            shifts = np.zeros(len(begins))
        else:
            raise InputError(
                f"The model's dt ({dt * ms}) divides neither the trials' onsets nor the source's steps "
                f"({tick * ms}). Fit it on SpikePatterns.from_monitor, or with a grid of the source's dt."
            )
        if network.readout == "count":
            steps = np.floor(lengths / dt + SLACK).astype(np.int64)
        else:
            steps = np.full(len(starts), network.grid.steps)
        _check_room(starts, steps, lengths, dt, fitted)
        windows = np.minimum(lengths, math.inf if fitted is None else fitted.length or math.inf)
        own, cycle = slice(-1 if repeats else None), float(starts[-1]) if repeats else NEVER_AGAIN
        if repeats and not is_whole(begins[-1] / dt):
            raise InputError(f"trial ({trial}) must be a whole number of the model's steps ({dt * ms}).")
        return cls(starts[own], steps[own], shifts[own], windows[own], cycle, onsets is not None)

    def steps_of(self, trials: NDArray[np.int64]) -> NDArray[np.int64]:
        return self.steps[trials % len(self.steps)]

    def needs_relay(self, dt: float) -> bool:
        """What arrives in a trial's last step changes nothing."""
        return bool(self.shifts.any() or (self.windows / dt + SLACK < self.steps - 1).any())


def usual_trial(network: Network, fitted: SpikeProfile | None) -> Quantity:
    """The length of the trials that a model was fitted on, or else of its grid."""
    grid = network.grid
    if network.readout == "count":
        raise InputError("A counter takes samples of any length, so give that of the trials as trial.")
    if fitted is not None and fitted.length is not None:
        had_ends = fitted.least_length >= min(SHORTER * fitted.length, (grid.steps - 1) * grid.dt)
        if had_ends:
            return fitted.length * ms
    return grid.steps * grid.dt * ms


def clock_for(network: Network) -> Clock:
    """A step must begin before the source fires in it, also where two clocks round one time differently.

    A standalone program joins only ticks within 1e-14 s, which rounding exceeds after a minute.
    """
    sooner = 1 if isinstance(get_device(), RuntimeDevice) else 1 - 2e-15
    return Clock(sooner * network.grid.dt * ms, name="trial_clock*")


class Keeper(NeuronGroup):
    """Tells the layers which step of which trial it is."""

    def __init__(self, slots: Slots, clock: Clock, has_relay: bool, name: str) -> None:
        names = ("starts", "steps", "shifts", "windows")
        tables = {f"trial_{name}": TimedArray(getattr(slots, name), clock.dt) for name in names}
        super().__init__(1, KEEPER, clock=clock, dtype=np.float64, namespace=tables, name=name)
        now = "t_in_timesteps" if slots.has_onsets else "trial_elapsed"
        code = (KEEP_TIME + KEEP_WINDOW * has_relay).format(
            count=len(slots.starts), cycle=slots.cycle, now=now
        )
        self.run_regularly(code, when="before_groups", order=-3, name=f"{self.name}_time")
        self.trial_number = self.trial_step = -1

    def tell(self, group: Group) -> None:
        for name in ("trial_step", "trial_last", "trial_shift", "trial_closes"):
            group.variables.add_reference(name, self, name, index="0")


def relay_of(source: Group, slots: Slots, keeper: Keeper) -> tuple[NeuronGroup, Synapses]:
    """A group that repeats the spikes of ``source`` within each trial's window, and with its shift."""
    options, shifts = {"clock": source.clock, "namespace": {}}, np.unique(slots.shifts)
    relay = NeuronGroup(
        len(source),
        "arrived : integer",
        threshold="arrived > 0",
        reset="arrived = 0",
        name="relay*",
        **options,
    )
    onto = Synapses(source, relay, on_pre=PASS_ON, name="onto_relay*", **options)
    keeper.tell(onto)
    neurons = np.tile(np.arange(len(source)), len(shifts))
    onto.connect(i=neurons, j=neurons)
    onto.delay = np.repeat(shifts, len(source)) * ms
    onto.pre.order = -3  # then the relay fires, and then the first layer hears it, all in one step
    relay.set_event_schedule("spike", when="synapses", order=-2)
    return relay, onto


def is_whole(steps: NDArray[np.floating] | float) -> bool:
    return bool(np.all(abs(steps - np.round(steps)) < SLACK))


def _next_step(times: Array, dt: float) -> NDArray[np.int64]:
    return np.ceil(times / dt - SLACK).astype(np.int64)


def _check_room(
    starts: NDArray[np.int64],
    steps: NDArray[np.int64],
    lengths: Array,
    dt: float,
    fitted: SpikeProfile | None,
) -> None:
    least = max(0 if fitted is None else fitted.least_length, dt)
    if lengths.min() < least - SLACK * dt:
        raise InputError(
            f"A trial of {lengths.min():g} ms is too short: the model needs to hear {least:g} ms. Give a "
            "longer trial, or fit the model on trials of this length."
        )
    if (starts[1:] < (starts + steps)[:-1]).any():
        raise InputError(
            f"The model takes {steps[0] * dt:.10g} ms to answer, but one trial begins about "
            f"{np.diff(starts).min() * dt:.3g} ms after another. Give it a trial of that length, or onsets "
            "as far apart. Or fit it on SpikePatterns.from_monitor, or with a grid of exactly one trial."
        )
