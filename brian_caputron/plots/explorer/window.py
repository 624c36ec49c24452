"""The explorer's panels, sliders and buttons."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.widgets import Button, Slider

from brian_caputron.errors import DivergenceError
from brian_caputron.plots.explorer.practice import Practice
from brian_caputron.plots.fitted import one_sample
from brian_caputron.plots.style import COLOURS, axes, line_style, plain
from brian_caputron.plots.trial import highest_of_each_class, plot_raster, plot_trial
from brian_caputron.plots.weights import WeightPicture

SIZE = (11, 7)
# Left, bottom, width and height. Fixed places redraw faster than an automatic layout.
PANELS = {
    "raster": (0.07, 0.70, 0.33, 0.20),
    "potentials": (0.07, 0.33, 0.33, 0.31),
    "weights": (0.62, 0.70, 0.29, 0.20),
    "update": (0.62, 0.385, 0.29, 0.20),
    "accuracy": (0.62, 0.075, 0.29, 0.195),
}
LARGEST_TAU_RATIO = 0.95  # of τs to τm; at 1 the kernel vanishes


class LogSlider(Slider):
    """Runs from ``start / reach`` to ``start * reach``. Its ``val`` is the logarithm of ``value / start``."""

    def __init__(self, ax: Axes, label: str, start: float, reach: float, **style: Any) -> None:
        self.start = start
        super().__init__(ax, label, -math.log(reach), math.log(reach), valinit=0, **style)

    @property
    def value(self) -> float:
        return self.start * math.exp(self.val)

    def set_value(self, value: float) -> None:
        self.set_val(math.log(value / self.start))


class Explorer:
    """Shows the trial that comes next, and the update that it will make under the sliders' settings."""

    def __init__(self, practice: Practice, figure: Figure) -> None:
        self.practice, self.figure = practice, figure
        self.panels = {name: figure.add_axes(place) for name, place in PANELS.items()}
        self.headline = figure.text(0.5, 0.965, "", ha="center", va="center", fontsize="large")
        self._weights = WeightPicture(practice.model, "w (thresholds)", None, self.panels["weights"])
        self._update = WeightPicture(practice.model, "Δw (thresholds)", None, self.panels["update"])
        self._title("weights", "Weights")
        self._title("raster", "Input spikes")
        self._add_sliders()
        self._add_buttons()
        self.draw()

    def _add_sliders(self) -> None:
        model = self.practice.model
        style: dict[str, Any] = {"color": COLOURS[0], "initcolor": "black"}
        rows = [self.figure.add_axes((0.07, 0.205 - 0.037 * row, 0.33, 0.03)) for row in range(4)]
        orders = np.union1d(np.arange(5, 101) / 100, [model.alpha])
        self.alpha = Slider(rows[0], "α", orders[0], 1, valinit=model.alpha, valstep=orders, **style)
        self.rate = LogSlider(rows[1], "rate", model.learning_rate, 30, **style)
        self.tau_m = LogSlider(rows[2], "τm", model.kernel_.tau_m, 5, **style)
        self.tau_s = LogSlider(rows[3], "τs", model.kernel_.tau_s, 5, **style)
        for slider in (self.alpha, self.rate, self.tau_m, self.tau_s):
            slider.drawon = False  # one drawing for each change, at the end of ``draw``
            slider.on_changed(lambda _: self._on_slide())

    def _add_buttons(self) -> None:
        steps = {
            "One trial": self.practice.step_trial,
            "Next update": self.practice.step_to_update,
            "One epoch": self.practice.step_epoch,
            "Restart": self.practice.restart,
        }
        self.buttons = {}
        for number, (name, step) in enumerate(steps.items()):
            button = Button(self.figure.add_axes((0.04 + 0.11 * number, 0.02, 0.1, 0.052)), name)
            button.on_clicked(lambda _, step=step: self.take(step))  # type: ignore[misc]
            self.buttons[name] = button

    def take(self, step: Callable[[], None]) -> None:
        try:
            step()
        except DivergenceError:
            self._say_overflow()
        else:
            self.draw()

    def _on_slide(self) -> None:
        longest = LARGEST_TAU_RATIO * self.tau_m.value
        if self.tau_s.value > longest:
            self.tau_s.eventson = False
            self.tau_s.set_value(longest)
            self.tau_s.eventson = True
        self.practice.adjust(float(self.alpha.val), self.rate.value, self.tau_m.value, self.tau_s.value)
        self.draw()

    def draw(self) -> None:
        practice, model = self.practice, self.practice.model
        self.alpha.valtext.set_text(f"{model.alpha:.3g}")
        for slider, unit in ((self.rate, ""), (self.tau_m, " ms"), (self.tau_s, " ms")):
            slider.valtext.set_text(f"{slider.value:.3g}{unit}")
        try:
            after = practice.preview()
        except DivergenceError:
            return self._say_overflow()
        for name in ("raster", "potentials", "accuracy"):
            _wipe(self.panels[name])
        row = one_sample(practice.X, practice.sample)
        change = after.weights_ - model.weights_
        self._draw_trial(row, after if change.any() else None)
        self._weights.show(model.weights_)
        self._update.show(change)
        self._title("update", "This trial's update" if change.any() else "This trial changes nothing")
        self._draw_accuracy()
        epoch, trial = divmod(practice.trials, len(practice.y))
        self.headline.set_text(
            f"Epoch {epoch + 1}, trial {trial + 1:,} of {len(practice.y):,}: "
            f"true class {plain(practice.y[practice.sample])}, answer {plain(model.predict(row)[0])}"
        )
        self.figure.canvas.draw_idle()

    def _draw_trial(self, row: Any, after: Any) -> None:
        model = self.practice.model
        plot_raster(model, row, ax=self.panels["raster"]).set_xlabel("")
        self.panels["raster"].tick_params(labelbottom=False)
        ax = plot_trial(model, row, ax=self.panels["potentials"])
        self._title(
            "potentials", "Potentials" if after is None else "Potentials, and after the update (dotted)"
        )
        if after is not None:
            drawn = highest_of_each_class(model.simulate(row).peaks[0], model.neurons_per_class_)
            for number, trace in enumerate(after.simulate(row, traces=True).traces[0, drawn]):
                ax.plot(model.grid_.times, trace, ":", color=line_style(number)["color"])

    def _draw_accuracy(self) -> None:
        trials, accuracy = np.array(list(self.practice.accuracy.items())).T
        ax, epochs = axes(self.panels["accuracy"]), trials / len(self.practice.y)
        ax.plot(epochs, 100 * accuracy, "k.-", clip_on=False)
        ax.set(xlabel="Epochs done", ylabel="Accuracy (%)", xlim=(0, max(1, epochs[-1])), ylim=(0, 100))
        ax.text(1, 0.05, f"held out: {accuracy[-1]:.1%}", ha="right", transform=ax.transAxes)

    def _title(self, panel: str, text: str) -> None:
        self.panels[panel].set_title(text, y=1)  # a given y spares matplotlib its search for a free place

    def _say_overflow(self) -> None:
        self.headline.set_text("The weights overflow. Lower the rate or raise α, then restart.")
        self.figure.canvas.draw_idle()


def _wipe(ax: Axes) -> None:
    """Unlike ``clear``, this keeps the ticks, which take most of the time to make."""
    for artist in (*ax.lines, *ax.patches, *ax.texts):
        artist.remove()
    ax.relim()


def open_window(practice: Practice, title: str) -> None:
    """Returns when the window is closed."""
    from matplotlib import pyplot

    explorer = Explorer(practice, pyplot.figure(title, SIZE))  # widgets respond only while referenced
    pyplot.show(block=True)
    pyplot.close(explorer.figure)
