"""A recipe holds every setting of one fit. Those that the user leaves open are filled in here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from brian_caputron.core.checks import check_count, check_fraction, check_positive
from brian_caputron.core.grid import TimeGrid, grid_of_script
from brian_caputron.estimators.layered.distortion import Distortion
from brian_caputron.learning.schedule import Schedule, rising_and_falling, steady
from brian_caputron.model.depression import Depression
from brian_caputron.model.hidden import Conv, Dense, Hidden, Recurrent
from brian_caputron.model.kernel import Kernel

MOST_DELAYS = 300
STEPS_PER_TAU = 4  # of τm, and so one step for τs
# Where a sample has few spikes, the time of each matters more, none can be spared, and trials are cheap.
FEW_SPIKES = 30
FEWEST_STEPS, FEWEST_STEPS_FOR_FEW_SPIKES = 60, 100  # over the input's duration
HEADROOM = 1.05  # a new trial's spikes may come a little later than any in training
SMALLEST_SHIFTED = 20  # side of an image in which one pixel is a small move
HIDDEN_RATE = 0.05
RECOVERY = 1 / 8  # of the input's duration
# A loop starts from a τm of five steps. Its trials are stretched in time.
LOOP_STEPS_PER_TAU, LOOP_BATCH, LOOP_RATE, LOOP_LOST, WARP = 5, 16, 0.15, 0.15, 0.15
STEADY_RATE = 0.25  # of the highest, where there is no end for the rate to fall towards
LINE_BATCH, FASTEST_LINE_RATE, LINE_UPDATES = 16, 20.0, 500


@dataclass(frozen=True)
class Recipe:
    """``spacing`` is the steps between two delays. Training loses the share ``lost`` of the input spikes, and
    moves images by up to ``shift`` pixels. ``freedom`` is a delay line's prior variance of a score. A
    network with a loop also sees as many spikes twice, and its trials stretched by up to the share ``warp``.
    Only a recipe for streams has a ``lookahead``, in ms. Its grid is that of one stretch of training, in
    which the share ``muted`` of the units is silent, and as many count twice.
    """

    hidden: Hidden
    kernel: Kernel
    grid: TimeGrid
    spacing: int
    epochs: int
    batch_size: int
    learning_rate: float
    lost: float = 0.0
    shift: int = 0
    freedom: float = math.inf
    warp: float = 0.0
    depression: Depression | None = None
    lookahead: float | None = None
    muted: float = 0.0

    def __post_init__(self) -> None:
        """A recipe may come from a file."""
        for name in ("spacing", "epochs", "batch_size"):
            check_count(name, getattr(self, name))
        check_count("shift", self.shift, least=0)
        check_positive("learning_rate", self.learning_rate)
        check_fraction("lost", self.lost)
        check_fraction("warp", self.warp)
        check_fraction("muted", self.muted)
        if self.lookahead is not None and self.lookahead != 0:
            check_positive("lookahead", self.lookahead)

    def schedule(self, is_partial: bool = False) -> Schedule:
        epochs, share, curve = (
            (1, STEADY_RATE, steady) if is_partial else (self.epochs, 1, rising_and_falling)
        )
        return Schedule(
            epochs,
            share * self.learning_rate,
            curve,
            self.batch_size,
            distort=self.distortion,
        )

    @property
    def has_loop(self) -> bool:
        return any(isinstance(layer, Recurrent) for layer in self.hidden)

    @property
    def follows(self) -> bool:
        """Whether it is for streams."""
        return self.lookahead is not None

    @property
    def distortion(self) -> Distortion:
        """Doubled spikes keep the mean input as it is, which the drive of a loop cancels."""
        return Distortion(self.lost, self.shift, self.lost * (self.has_loop or self.follows), self.warp)

    def __str__(self) -> str:
        delays = len(self.line_delays)
        shape = ", ".join(map(repr, self.hidden)) or f"a delay line of {delays} delay{'s' * (delays > 1)}"
        tiring = "" if self.depression is None else f" and depression={self.depression.use:g}"
        return f"{shape} with τm = {float(f'{self.kernel.tau_m:.3g}'):g} ms{tiring}"

    @property
    def line_delays(self) -> range:
        return range(0, max(self.grid.steps // 4 if self.follows else self.grid.steps - 2, 1), self.spacing)


@dataclass(frozen=True)
class Task:
    """What is known of the data, and what the user has set; None is left open.

    Input spikes come within ``duration`` ms. An encoder's come in whole steps, ``input_steps`` of them, and
    those of a simulation in steps of ``source_dt``.
    """

    samples: int
    classes: int
    input_shape: tuple[int, ...]
    spikes: float  # in an average sample
    duration: float
    input_steps: int | None
    alpha: float
    kernel: Kernel | None = None
    grid: TimeGrid | None = None
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    source_dt: float | None = None
    depression: float | None = None

    def tiring(self, use: float) -> Depression | None:
        """With this ``use``, unless the user gave one. An encoder's input fires once, and cannot tire."""
        use = use if self.depression is None else self.depression
        return Depression(use, RECOVERY * self.duration) if use and not self.input_steps else None


def line_recipe(task: Task, moments: float, freedom: float, use: float = 0) -> Recipe:
    """A delay line that cuts the input's duration into so many ``moments``, each τm long."""
    kernel = task.kernel or _kernel(task, moments)
    if (grid := task.grid) is None:
        steps = task.input_steps or STEPS_PER_TAU * min(math.ceil(_moments(task, kernel)), 256)
        grid = grid_of_script(task.source_dt, task.duration, task.duration / steps)
        grid = grid or TimeGrid(2 + (task.input_steps or round(HEADROOM * steps)), task.duration / steps)
    spacing = max(round(kernel.tau_m / grid.dt), math.ceil((grid.steps - 2) / MOST_DELAYS), 1)
    # The weights have settled once the epochs times the highest rate are a few times the freedom.
    settled = 6 * freedom
    fewest = max(15, round(settled / FASTEST_LINE_RATE)) if task.samples < 10_000 else 8
    epochs = task.epochs or int(np.clip(round(12_000 / task.samples), fewest, 100))
    # A step costs more than a trial does, so batches grow for as long as they stay stable and many.
    stable = LINE_BATCH * FASTEST_LINE_RATE * epochs / settled
    largest = np.clip(min(stable, epochs * task.samples / LINE_UPDATES), LINE_BATCH, 8 * LINE_BATCH)
    batch_size = task.batch_size or int(np.clip(task.samples // 8, 1, largest))
    rate = min(settled / epochs, FASTEST_LINE_RATE * min(LINE_BATCH / batch_size, 1))
    return Recipe(
        (),
        kernel,
        grid,
        spacing,
        epochs,
        batch_size,
        task.learning_rate or rate,
        freedom=freedom,
        depression=task.tiring(use),
    )


def hidden_recipe(task: Task, hidden: Hidden, moments: float) -> Recipe:
    """Hidden layers whose τm is one of so many ``moments`` of the input's duration."""
    if any(isinstance(layer, Recurrent) for layer in hidden):
        return _loop_recipe(task, hidden, moments)
    kernel, is_sparse = task.kernel or _kernel(task, moments), task.spikes < FEW_SPIKES
    fewest = FEWEST_STEPS_FOR_FEW_SPIKES if is_sparse else FEWEST_STEPS
    steps = task.input_steps or int(np.clip(round(STEPS_PER_TAU * _moments(task, kernel)), fewest, 2000))
    fixed = task.grid or grid_of_script(task.source_dt, task.duration, task.duration / steps)
    dt = task.duration / steps if fixed is None else fixed.dt
    spacing = max(round(kernel.tau_m / dt / 2), 1)
    # Each layer needs time to answer the last input. An encoder's last spikes are its least telling ones.
    answer = (len(hidden) + 1) * max(min(kernel.tau_m / dt, steps) * (0.4 if task.input_steps else 1), 1)
    delayed = sum(
        min(delays_of(layer, spacing)[-1], 2 * steps) for layer in hidden if isinstance(layer, Dense)
    )
    grid = fixed or TimeGrid(steps + round(answer) + delayed, dt)
    usual = int(np.clip(round((4000 if is_sparse else 2000) / math.sqrt(task.samples)), 4, 100))
    epochs, is_large = task.epochs or usual, task.samples >= 20_000
    # Convolutions that are cut short gain from more and larger steps, which also thin their firing sooner.
    haste = np.clip(math.sqrt(usual / epochs), 1, 2) if is_large and isinstance(hidden[0], Conv) else 1
    batch_size = task.batch_size or int(np.clip(task.samples // 16, 4, 64 if is_large and haste == 1 else 32))
    lost = 0.0 if is_sparse else 0.1
    shift = int(isinstance(hidden[0], Conv) and min(task.input_shape[-2:]) >= SMALLEST_SHIFTED)
    return Recipe(
        hidden,
        kernel,
        grid,
        spacing,
        epochs,
        batch_size,
        task.learning_rate or HIDDEN_RATE * float(haste),
        lost,
        shift,
        depression=task.tiring(0),
    )


def _loop_recipe(task: Task, hidden: Hidden, moments: float) -> Recipe:
    kernel, is_sparse = (
        task.kernel or _kernel(task, moments),
        task.spikes < FEW_SPIKES or bool(task.input_steps),
    )
    steps = task.input_steps or int(np.clip(round(LOOP_STEPS_PER_TAU * _moments(task, kernel)), 20, 2000))
    fixed = task.grid or grid_of_script(task.source_dt, task.duration, task.duration / steps)
    dt = task.duration / steps if fixed is None else fixed.dt
    spacing = max(round(kernel.tau_m / dt / 2), 1)
    delayed = sum(min(delays_of(own, spacing)[-1], 2 * steps) for own in hidden if isinstance(own, Dense))
    grid = fixed or TimeGrid(steps + max(round(WARP * steps), 2 * len(hidden) + 2) + delayed, dt)
    batch_size = task.batch_size or (LOOP_BATCH if task.samples < 20_000 else 64)
    epochs = task.epochs or int(np.clip(round(600 / math.sqrt(task.samples)), 4, 60))
    rate, (lost, warp) = task.learning_rate or LOOP_RATE, (0, 0) if is_sparse else (LOOP_LOST, WARP)
    return Recipe(
        hidden, kernel, grid, spacing, epochs, batch_size, rate, lost, warp=warp, depression=task.tiring(0)
    )


def delays_of(layer: Dense, spacing: int) -> Sequence[int]:
    """In steps."""
    return range(0, layer.delays * spacing, spacing) if isinstance(layer.delays, int) else layer.delays


def _kernel(task: Task, moments: float) -> Kernel:
    dt = task.grid.dt if task.grid else task.source_dt or task.duration / (task.input_steps or math.inf)
    tau_m = max(task.duration / moments, dt)  # a shorter kernel would fade between two steps
    return Kernel.normalized(tau_m, tau_m / 4)


def _moments(task: Task, kernel: Kernel) -> float:
    return round(task.duration / kernel.tau_m, 6)
